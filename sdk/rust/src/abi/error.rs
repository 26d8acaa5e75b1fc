use std::fmt;

use super::Usage;

messages! {
    /// A failure that a model or a person can act on.
    pub struct Error {
        /// One of the host's types, such as `invalid_arguments`, or the plugin's own.
        #[serde(rename = "type")]
        pub kind: String,
        pub message: String,
        /// What to try next.
        pub fix: String,
        /// What a failed turn cost. It crosses in the response's `turn`.
        #[serde(skip)]
        pub usage: Option<Usage>,
    }
}

impl Error {
    /// An error of some type, whose message is a whole sentence.
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.into(), message: message.into(), ..Self::default() }
    }

    /// Says what to try next.
    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    /// Says what a provider's failed turn cost, so that the task counts it.
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Error [{}]: {}", self.kind, self.message)?;
        if !self.fix.is_empty() {
            write!(f, " Fix: {}", self.fix)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::new("plugin_failed", format!("The plugin met JSON that it cannot handle: {cause}."))
            .with_fix("Tell the plugin's author.")
    }
}
