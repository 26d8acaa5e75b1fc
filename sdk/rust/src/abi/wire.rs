use std::collections::BTreeMap;

use serde_json::Value;

use super::{Answer, Bytes, Call, Error, Manifest, ModelReply, ModelRequest, Outcome, Question, Reply};

messages! {
    /// A message from the host to a plugin.
    pub struct Request {
        pub method: String,
        /// The name of the plugin's action, provider or policy.
        pub name: String,
        pub settings: Value,
        pub call: Option<Call>,
        pub model: Option<ModelRequest>,
        pub question: Option<Question>,
    }

    /// A plugin's answer to a [`Request`].
    pub struct Response {
        pub error: Option<Error>,
        pub manifest: Option<Manifest>,
        pub outcome: Option<Outcome>,
        pub turn: Option<ModelReply>,
        pub answer: Option<Answer>,
    }

    /// A message from a plugin to the host.
    pub struct HostRequest {
        pub method: String,
        pub action: String,
        pub args: Value,
        pub http: Option<HttpRequest>,
        pub model: Option<ModelRequest>,
        pub key: String,
        pub value: Value,
    }

    /// The host's answer to a [`HostRequest`].
    pub struct HostResponse {
        pub error: Option<Error>,
        pub reply: Option<Reply>,
        pub http: Option<HttpResponse>,
        pub turn: Option<ModelReply>,
        pub value: Value,
        pub keys: Vec<String>,
    }

    /// A request that the host makes for a plugin.
    pub struct HttpRequest {
        /// GET if it is empty.
        pub method: String,
        pub url: String,
        pub headers: BTreeMap<String, String>,
        pub body: Bytes,
        /// Names one of the manifest's credentials for the host to add.
        pub credential: String,
    }

    /// A server's answer, whatever its status.
    pub struct HttpResponse {
        pub status: u16,
        /// Where the answer came from, if the request was redirected.
        pub url: String,
        /// Their names are in lower case.
        pub headers: BTreeMap<String, String>,
        pub body: Bytes,
    }
}

impl From<Error> for Response {
    fn from(error: Error) -> Self {
        let turn = error.usage.clone().map(|usage| ModelReply { usage, ..ModelReply::new("", Vec::new()) });
        Self { error: Some(error), turn, ..Self::default() }
    }
}

impl From<Error> for HostResponse {
    fn from(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

impl HttpRequest {
    /// A GET request.
    pub fn get(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }

    /// A POST request with a JSON body.
    pub fn post_json(url: impl Into<String>, body: &Value) -> Self {
        Self {
            method: "POST".into(),
            headers: [("content-type".into(), "application/json".into())].into(),
            body: body.to_string().into(),
            ..Self::get(url)
        }
    }
}
