use serde_json::Value;

use super::QuestionKind;

messages! {
    /// What a plugin is, provides and asks for.
    pub struct Manifest {
        pub name: String,
        pub version: String,
        pub description: String,
        pub abi: u32,
        pub actions: Vec<ActionSpec>,
        pub providers: Vec<ProviderSpec>,
        pub policies: Vec<PolicySpec>,
        /// The JSON Schema of its settings.
        pub settings: Value,
        pub capabilities: Capabilities,
    }

    /// Describes an action. [`Action`](crate::Action) makes one.
    pub struct ActionSpec {
        pub name: String,
        pub description: String,
        pub schema: Value,
        pub positional: Vec<String>,
        pub targets: Vec<String>,
        pub read_only: bool,
        pub runs_script: bool,
    }

    /// Describes a provider.
    pub struct ProviderSpec {
        /// What comes before the slash in `chat/qwen3`.
        pub name: String,
        /// It follows a finite script. The host ignores this in a plugin.
        pub scripted: bool,
        /// The model of a task that names only the provider.
        pub default_model: String,
        /// These begin the ids that need no provider's name, such as `acme-`.
        pub model_prefixes: Vec<String>,
        /// Its models cannot see, and are sent no images.
        pub text_only: bool,
        /// It honours a request's `computer`.
        pub computer_use: bool,
        /// How its models give places in a picture. `None` is pixels, with x first.
        pub coordinates: Option<Coordinates>,
    }

    /// How a model gives places in a picture. The host converts them, so a provider passes the numbers on.
    pub struct Coordinates {
        /// The number at the far edge of each axis, such as 1000. 0 is pixels.
        pub scale: u32,
        /// A box is `[top, left, bottom, right]`. Points are always x, y.
        pub y_first: bool,
    }

    /// Describes a policy, which is asked only the kinds of question that it lists.
    pub struct PolicySpec {
        pub name: String,
        pub questions: Vec<QuestionKind>,
    }

    /// What a plugin asks for. It gets only what the operator grants too.
    pub struct Capabilities {
        /// The actions that its own may call. `*` stands for all.
        pub actions: Vec<String>,
        /// The hosts that it may send requests to. `*` stands for whichever the operator names.
        pub http: Vec<String>,
        pub credentials: Vec<Credential>,
        /// Its actions may ask the session's model.
        pub model: bool,
        /// It has a small key-value store.
        pub store: bool,
    }

    /// A key that the host adds to a plugin's requests. The plugin never sees it.
    pub struct Credential {
        pub name: String,
        pub description: String,
        /// Carries the key, after `prefix`. With none it is sent as `Authorization: Bearer KEY`.
        pub header: String,
        pub prefix: String,
    }
}

impl From<&str> for ProviderSpec {
    fn from(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}
