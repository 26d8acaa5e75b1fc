use serde_json::Value;

use super::{Error, Image};

words! {
    /// Who wrote a message.
    pub enum Role {
        #[default]
        User,
        Assistant,
    }

    /// How a reply ended. Calls run only after a finished one.
    pub enum Ending {
        #[default]
        Finished,
        CutShort,
        Refused,
    }
}

messages! {
    /// A conversation so far.
    pub struct ModelRequest {
        /// What comes after the provider's name and the slash.
        pub model: String,
        pub system: String,
        pub tools: Vec<Tool>,
        pub messages: Vec<Message>,
        /// Asks for the vendor's own computer-use tools, besides `tools`.
        pub computer: Option<Computer>,
    }

    /// The screen of a run in the mode `cua`. The provider turns each use of its vendor's tools
    /// into calls of the built-in actions, with points as targets such as `120,340`.
    pub struct Computer {
        /// With `height`, the size of the first picture, in pixels.
        pub width: u32,
        pub height: u32,
        /// The actions that the task does not allow.
        pub excluded: Vec<String>,
    }

    /// An action as a model sees it.
    pub struct Tool {
        pub name: String,
        pub description: String,
        pub schema: Value,
        pub positional: Vec<String>,
    }

    /// One turn. A user's has a result for each call of the turn before, in order.
    pub struct Message {
        pub role: Role,
        pub results: Vec<ToolResult>,
        pub text: String,
        pub images: Vec<Image>,
        pub calls: Vec<ToolCall>,
        /// In a user's message, the address of the current tab.
        pub url: String,
        /// The provider's own, which the host hands back unchanged in every later request.
        pub opaque: String,
    }

    /// A model's request to run an action.
    pub struct ToolCall {
        pub id: String,
        pub name: String,
        /// JSON text as the model wrote it, which may be malformed.
        pub arguments: String,
        /// A vendor's reason why a person must approve the call. The host asks before it runs any of the turn.
        pub confirm: String,
    }

    /// Answers one [`ToolCall`].
    pub struct ToolResult {
        pub call_id: String,
        /// The whole reply as a model reads it, with any error.
        pub text: String,
        pub images: Vec<Image>,
        pub data: Value,
        pub error: Option<Error>,
    }

    /// A provider's turn.
    pub struct ModelReply {
        pub message: Message,
        pub ending: Ending,
        pub usage: Usage,
    }

    /// Token counts. Input includes cached input, and output includes reasoning.
    pub struct Usage {
        pub input_tokens: u64,
        pub cached_input_tokens: u64,
        pub output_tokens: u64,
        pub reasoning_tokens: u64,
    }
}

impl Message {
    /// A user's turn that is only text.
    pub fn user(text: impl Into<String>) -> Self {
        Self { role: Role::User, text: text.into(), ..Self::default() }
    }
}

impl ModelReply {
    /// A finished turn of the assistant.
    pub fn new(text: impl Into<String>, calls: Vec<ToolCall>) -> Self {
        let message = Message { role: Role::Assistant, text: text.into(), calls, ..Message::default() };
        Self { message, ..Self::default() }
    }
}
