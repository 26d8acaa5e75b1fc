//! A plugin's requests and host calls, through the test harness.

use std::time::Duration;

use bridle_sdk::abi::{
    Answer, Capabilities, HostRequest, HostResponse, HttpRequest, HttpResponse, Message, ModelReply, ModelRequest,
    Question, QuestionKind, Reply, Request,
};
use bridle_sdk::testing::Harness;
use bridle_sdk::{Action, Context, Error, Host, Outcome, Plugin, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, JsonSchema)]
struct Settings {
    url: String,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    key: String,
}

fn relay(context: &Context<Settings>, args: Args) -> Result<Outcome> {
    let page = context.act("text", ())?;
    let turn = context.generate(ModelRequest { messages: vec![Message::user(page.text)], ..Default::default() })?;
    let response = context.fetch(HttpRequest::post_json(&context.settings.url, &json!(turn.message.text)))?;
    context.save(&args.key, (context.load::<u32>("old")?, response.status))?;
    context.save("old", ())?;
    context.log("relayed");
    Ok(Outcome::text(context.keys()?.join(",")))
}

fn plugin(capabilities: Capabilities) -> Plugin<Settings> {
    Plugin::new("relay", "1", "")
        .capabilities(capabilities)
        .action(Action::new("relay", "Relay.", relay))
        .provider("echo", |_, request| Ok(ModelReply::new(request.system, vec![])))
        .policy("nosy", &[QuestionKind::Action], |context, _| context.act("text", ()).map(|_| Answer::allow()))
}

fn everything() -> Capabilities {
    Capabilities { actions: vec!["text".into()], http: vec!["*".into()], model: true, store: true, credentials: vec![] }
}

fn harness(capabilities: Capabilities) -> Harness<Settings> {
    Harness::with_settings(plugin(capabilities), json!({"url": "https://api.test/"}))
        .unwrap()
        .fake_action("text", |_| Ok(Reply { text: "lamp".into(), ..Reply::default() }))
        .fake_model(|request| Ok(ModelReply::new(request.messages[0].text.to_uppercase(), vec![])))
        .fake_http(|request| {
            assert_eq!((request.url.as_str(), &*request.body), ("https://api.test/", &br#""LAMP""#[..]));
            Ok(HttpResponse { status: 201, ..HttpResponse::default() })
        })
}

#[test]
fn every_host_call_is_faked() {
    let mut harness = harness(everything());
    harness.store().insert("old".into(), json!(7));
    assert_eq!(harness.run("relay", json!({"key": "new"})).unwrap().text, "new");
    assert_eq!(harness.store()["new"], json!([7, 201]));
    assert_eq!(harness.logs(), ["relayed"]);
    let request = ModelRequest { system: "Hi".into(), ..ModelRequest::default() };
    assert_eq!(harness.generate("echo", request).unwrap().message.text, "Hi");
}

#[test]
fn only_what_is_asked_for_is_granted() {
    for capabilities in [
        Capabilities { actions: vec!["click".into()], ..everything() },
        Capabilities { http: vec![], ..everything() },
        Capabilities { model: false, ..everything() },
        Capabilities { store: false, ..everything() },
    ] {
        assert_eq!(harness(capabilities).run("relay", json!({"key": "k"})).unwrap_err().kind, "not_granted");
    }
    assert_eq!(harness(everything()).decide("nosy", Question::default()).unwrap_err().kind, "not_granted");
}

#[test]
fn failures_have_their_types() {
    let mut harness = harness(everything()).fake_action("text", |_| Err(Error::new("dialog_open", "It waits.")));
    assert_eq!(harness.run("relay", json!({"key": "k"})).unwrap_err().kind, "dialog_open");
    assert_eq!(harness.run("relay", json!({"key": 1})).unwrap_err().kind, "invalid_arguments");
    assert_eq!(harness.run("other", json!({})).unwrap_err().kind, "plugin_failed");
    assert_eq!(Harness::with_settings(plugin(everything()), json!({})).err().unwrap().kind, "invalid_settings");
}

#[test]
fn an_unknown_method_is_an_error() {
    struct Unused;
    impl Host for Unused {
        fn call(&self, _: HostRequest) -> HostResponse {
            unreachable!()
        }
        fn log(&self, _: &str) {}
        fn sleep(&self, _: Duration) {}
    }
    let mut plugin: Plugin = Plugin::new("plain", "1", "");
    let mut send = |method: &str| plugin.handle(Request { method: method.into(), ..Request::default() }, &Unused);
    assert!(send("describe").manifest.unwrap().settings.is_null());
    assert_eq!(send("configure").error, None);
    assert!(send("sing").error.unwrap().message.contains("cannot answer sing"));
}

#[test]
fn a_test_does_not_wait_for_a_sleep() {
    let hour = Duration::from_secs(3600);
    let plugin: Plugin = Plugin::new("patient", "1", "").provider("patient", move |context, _| {
        context.sleep(hour);
        Ok(ModelReply::new("Rested.", vec![]))
    });
    let mut harness = Harness::new(plugin);
    assert_eq!(harness.generate("patient", ModelRequest::default()).unwrap().message.text, "Rested.");
    assert_eq!(harness.slept(), hour);
}
