use std::time::Duration;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{from_value, to_value};

use crate::abi::{
    Element, HostRequest, HostResponse, HttpRequest, HttpResponse, ModelReply, ModelRequest, Reply, Target,
};
use crate::{NoSettings, Result};

/// Answers a plugin's calls: the real host, or a test's.
pub trait Host {
    /// Answers one request.
    fn call(&self, request: HostRequest) -> HostResponse;
    /// Logs one line.
    fn log(&self, line: &str);
    /// Lets some time pass.
    fn sleep(&self, duration: Duration);
}

/// What a plugin's function works through while it handles one request.
pub struct Context<'a, Settings = NoSettings> {
    /// The operator's settings.
    pub settings: &'a Settings,
    pub(crate) targets: &'a [Target],
    pub(crate) host: &'a dyn Host,
}

impl<Settings> Context<'_, Settings> {
    /// What one of the running action's [targets](crate::Action::targets) names, if it was given.
    pub fn element(&self, argument: &str) -> Option<&Element> {
        self.targets.iter().find(|target| target.argument == argument)?.element.as_ref()
    }

    /// Runs another action, under the same policies as a model's. `args` is an object, or `()`.
    /// It needs the capability `actions`, and works only in an action.
    pub fn act(&self, action: &str, args: impl Serialize) -> Result<Reply> {
        let mut reply = self.attempt(action, args)?;
        reply.error.take().map_or(Ok(reply), Err)
    }

    /// Like [`act`](Self::act), but a failure is the reply's `error`, beside what the page shows after it.
    pub fn attempt(&self, action: &str, args: impl Serialize) -> Result<Reply> {
        let response = self.host.call(HostRequest { action: action.into(), args: to_value(args)?, ..method("action") });
        let reply = response.reply.unwrap_or_default();
        Ok(Reply { error: response.error.or(reply.error), ..reply })
    }

    /// Asks the session's model. It needs the capability `model`, and works only in an action.
    pub fn generate(&self, request: ModelRequest) -> Result<ModelReply> {
        Ok(self.ask(HostRequest { model: Some(request), ..method("model") })?.turn.unwrap_or_default())
    }

    /// Has the host make a request. A status such as 404 is no error. It needs the capability `http`.
    pub fn fetch(&self, request: HttpRequest) -> Result<HttpResponse> {
        Ok(self.ask(HostRequest { http: Some(request), ..method("http") })?.http.unwrap_or_default())
    }

    /// Reads a value of the plugin's store. All of the store's methods need the capability `store`.
    pub fn load<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(from_value(self.ask(HostRequest { key: key.into(), ..method("store.get") })?.value)?)
    }

    /// Keeps a value as JSON in the store. One that is null, such as `()` or `None`, deletes the key.
    pub fn save(&self, key: &str, value: impl Serialize) -> Result<()> {
        self.ask(HostRequest { key: key.into(), value: to_value(value)?, ..method("store.set") }).map(drop)
    }

    /// Lists the store's keys in order.
    pub fn keys(&self) -> Result<Vec<String>> {
        Ok(self.ask(method("store.keys"))?.keys)
    }

    /// Writes a line to the host's log. In a module, `println!` goes nowhere.
    pub fn log(&self, line: &str) {
        self.host.log(line);
    }

    /// Waits, as for a rate limit to pass. In a module, `thread::sleep` panics. Only a provider's
    /// sleep does not count against its time limit.
    pub fn sleep(&self, duration: Duration) {
        self.host.sleep(duration);
    }

    fn ask(&self, request: HostRequest) -> Result<HostResponse> {
        let mut response = self.host.call(request);
        response.error.take().map_or(Ok(response), Err)
    }
}

fn method(name: &str) -> HostRequest {
    HostRequest { method: name.into(), ..HostRequest::default() }
}
