//! Runs a plugin in an ordinary test, with no browser and no WebAssembly.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::abi::{
    Answer, Call, Capabilities, HostRequest, HostResponse, HttpRequest, HttpResponse, ModelReply, ModelRequest,
    Question, Reply, Request, Response,
};
use crate::{Error, Host, NoSettings, Outcome, Plugin, Result};

type Fake<Input, Output> = Box<dyn FnMut(Input) -> Result<Output>>;

/// A plugin and a fake host, which grants the capabilities that the plugin asks for and no others.
///
/// Unlike the real host it applies no schemas, policies, limits or rules about HTTP hosts.
/// A granted call that has no fake panics.
pub struct Harness<Settings = NoSettings> {
    plugin: Plugin<Settings>,
    host: RefCell<FakeHost>,
}

impl<Settings: DeserializeOwned + JsonSchema + 'static> Harness<Settings> {
    /// Starts a plugin with no settings given, and panics if it needs some.
    pub fn new(plugin: Plugin<Settings>) -> Self {
        Self::with_settings(plugin, Value::Null).expect("the plugin needs settings: use Harness::with_settings")
    }

    /// Starts a plugin with an operator's settings.
    pub fn with_settings(mut plugin: Plugin<Settings>, settings: Value) -> Result<Self> {
        plugin.configure(settings)?;
        let host = FakeHost { granted: plugin.manifest().capabilities, ..FakeHost::default() };
        Ok(Self { plugin, host: host.into() })
    }

    /// Answers the plugin's calls of one action, given their arguments.
    pub fn fake_action(mut self, name: &str, fake: impl FnMut(Value) -> Result<Reply> + 'static) -> Self {
        self.host.get_mut().actions.insert(name.into(), Box::new(fake));
        self
    }

    /// Answers the plugin's HTTP requests.
    pub fn fake_http(mut self, fake: impl FnMut(HttpRequest) -> Result<HttpResponse> + 'static) -> Self {
        self.host.get_mut().http = Some(Box::new(fake));
        self
    }

    /// Answers the plugin's requests to the session's model.
    pub fn fake_model(mut self, fake: impl FnMut(ModelRequest) -> Result<ModelReply> + 'static) -> Self {
        self.host.get_mut().model = Some(Box::new(fake));
        self
    }

    /// The plugin's store, to fill or to check.
    pub fn store(&mut self) -> &mut BTreeMap<String, Value> {
        &mut self.host.get_mut().store
    }

    /// The lines that the plugin has logged.
    pub fn logs(&self) -> Vec<String> {
        self.host.borrow().logs.clone()
    }

    /// How long the plugin has asked to sleep in all. A test does not wait for it.
    pub fn slept(&self) -> Duration {
        self.host.borrow().slept
    }

    /// Runs one of the plugin's actions.
    pub fn run(&mut self, action: &str, args: Value) -> Result<Outcome> {
        self.run_call(Call { action: action.into(), args, targets: Vec::new() })
    }

    /// Runs one of the plugin's actions with resolved targets.
    pub fn run_call(&mut self, call: Call) -> Result<Outcome> {
        let name = call.action.clone();
        let response = self.send("run", &name, Request { call: Some(call), ..Request::default() })?;
        Ok(response.outcome.unwrap_or_default())
    }

    /// Asks one of the plugin's providers for a turn.
    pub fn generate(&mut self, provider: &str, request: ModelRequest) -> Result<ModelReply> {
        let response = self.send("generate", provider, Request { model: Some(request), ..Request::default() })?;
        Ok(response.turn.unwrap_or_default())
    }

    /// Puts a question to one of the plugin's policies.
    pub fn decide(&mut self, policy: &str, question: Question) -> Result<Answer> {
        let response = self.send("decide", policy, Request { question: Some(question), ..Request::default() })?;
        Ok(response.answer.unwrap_or_default())
    }

    fn send(&mut self, method: &str, name: &str, request: Request) -> Result<Response> {
        self.host.get_mut().in_action = method == "run";
        let mut response =
            self.plugin.handle(Request { method: method.into(), name: name.into(), ..request }, &self.host);
        response.error.take().map_or(Ok(response), Err)
    }
}

#[derive(Default)]
struct FakeHost {
    granted: Capabilities,
    in_action: bool,
    actions: BTreeMap<String, Fake<Value, Reply>>,
    http: Option<Fake<HttpRequest, HttpResponse>>,
    model: Option<Fake<ModelRequest, ModelReply>>,
    store: BTreeMap<String, Value>,
    logs: Vec<String>,
    slept: Duration,
}

impl FakeHost {
    fn answer(&mut self, request: HostRequest) -> Result<HostResponse> {
        let HostRequest { method, action, args, http, model, key, value } = request;
        let granted = &self.granted;
        let mut response = HostResponse::default();
        match method.as_str() {
            "action" if self.in_action && granted.actions.iter().any(|name| name == "*" || *name == action) => {
                let fake = self.actions.get_mut(&action).unwrap_or_else(|| panic!("{action} needs a fake_action"));
                response.reply = Some(fake(args)?);
            }
            "model" if self.in_action && granted.model => {
                response.turn = model.map(self.model.as_mut().expect("the test needs a fake_model")).transpose()?;
            }
            "http" if !granted.http.is_empty() => {
                response.http = http.map(self.http.as_mut().expect("the test needs a fake_http")).transpose()?;
            }
            "store.get" if granted.store => response.value = self.store.get(&key).cloned().unwrap_or_default(),
            "store.set" if granted.store && value.is_null() => drop(self.store.remove(&key)),
            "store.set" if granted.store => drop(self.store.insert(key, value)),
            "store.keys" if granted.store => response.keys = self.store.keys().cloned().collect(),
            _ => {
                let call = format!("{method} {action}");
                return Err(Error::new("not_granted", format!("The plugin may not call {}.", call.trim_end()))
                    .with_fix(
                        "Ask for it in the plugin's capabilities. Only an action may call actions or the model.",
                    ));
            }
        }
        Ok(response)
    }
}

impl Host for RefCell<FakeHost> {
    fn call(&self, request: HostRequest) -> HostResponse {
        self.borrow_mut().answer(request).unwrap_or_else(HostResponse::from)
    }

    fn log(&self, line: &str) {
        self.borrow_mut().logs.push(line.into());
    }

    fn sleep(&self, duration: Duration) {
        self.borrow_mut().slept += duration;
    }
}
