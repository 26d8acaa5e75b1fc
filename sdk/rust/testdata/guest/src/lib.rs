//! A plugin that makes every host call, for the test that runs it in the real host.

use std::time::Duration;

use bridle_sdk::abi::{
    Capabilities, Coordinates, HttpRequest, Message, ModelReply, ModelRequest, ProviderSpec, Response,
};
use bridle_sdk::{Action, Context, Outcome, Plugin, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

// The SDK cannot run its own README: it is copied into new plugins without one.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

bridle_sdk::export!(plugin);

fn plugin() -> Plugin<Settings> {
    let (actions, http) = (vec!["text".into()], vec!["*".into()]);
    Plugin::new("guest", "1.0.0", "Makes every host call.")
        .capabilities(Capabilities { actions, http, model: true, store: true, ..Capabilities::default() })
        .action(Action::new("report", "Post an element's text.", report).targets(&["target"]))
        .action(Action::new("tally", "Add to a count, or delete it.", tally))
        .action(Action::new("consult", "Ask the model.", consult))
        .action(Action::new("give-up", "Panic.", |_, say: Say| panic!("gave up on {}", say.words)))
        .provider("shout", |_, request| Ok(ModelReply::new(request.messages[0].text.to_uppercase(), vec![])))
        .provider(relay_spec(), relay)
        .adjust_providers(|settings, spec| (spec.text_only, spec.computer_use) = (settings.blind, !settings.blind))
}

#[derive(Deserialize, JsonSchema)]
struct Settings {
    url: String,
    #[serde(default)]
    blind: bool,
}

fn relay_spec() -> ProviderSpec {
    ProviderSpec {
        default_model: "relay-small".into(),
        model_prefixes: vec!["relay-".into()],
        coordinates: Some(Coordinates { scale: 1000, y_first: true }),
        .."relay".into()
    }
}

/// Posts each request as it is, to a server that answers as a plugin would.
fn relay(context: &Context<Settings>, request: ModelRequest) -> Result<ModelReply> {
    let post = HttpRequest::post_json(&context.settings.url, &json!(request));
    let mut response = context.fetch(post.clone())?;
    if let Some(seconds) = response.headers.get("retry-after").and_then(|text| text.parse().ok()) {
        context.sleep(Duration::from_secs(seconds));
        response = context.fetch(post)?;
    }
    let answer: Response = serde_json::from_slice(&response.body)?;
    let turn = answer.turn.unwrap_or_default();
    match answer.error {
        Some(error) => Err(error.with_usage(turn.usage)),
        None => Ok(turn),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Report {
    target: Option<String>,
}

fn report(context: &Context<Settings>, args: Report) -> Result<Outcome> {
    let text = context.act("text", json!({"target": args.target}))?.text;
    let tag = context.element("target").map(|element| &element.tag);
    let response = context.fetch(HttpRequest::post_json(&context.settings.url, &json!([tag, text])))?;
    Ok(Outcome::text(format!("{} {}", response.status, String::from_utf8_lossy(&response.body))))
}

#[derive(Deserialize, JsonSchema)]
struct Tally {
    add: Option<u32>,
}

fn tally(context: &Context<Settings>, args: Tally) -> Result<Outcome> {
    let before = context.load::<u32>("count")?;
    context.save("count", args.add.map(|add| add + before.unwrap_or(0)))?;
    // ln links C's log, which must not be taken for the host's function of that name.
    context.log(&format!("ln is {:.2}", f64::from(args.add.unwrap_or(1)).ln()));
    Ok(Outcome::text(format!("{before:?} {:?}", context.keys()?)))
}

#[derive(Deserialize, JsonSchema)]
struct Say {
    words: String,
}

fn consult(context: &Context<Settings>, say: Say) -> Result<Outcome> {
    let request = ModelRequest { messages: vec![Message::user(say.words)], ..ModelRequest::default() };
    Ok(Outcome::text(context.generate(request)?.message.text))
}
