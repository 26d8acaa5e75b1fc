use std::any::TypeId;

use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, from_value, json};

use crate::abi::{
    ActionSpec, Answer, Capabilities, Manifest, ModelReply, ModelRequest, PolicySpec, ProviderSpec, Question,
    QuestionKind, Request, Response, VERSION,
};
use crate::schema::schema_of;
use crate::{Context, Error, Host, Outcome, Result};

type Handler<Settings, Input, Output> = Box<dyn Fn(&Context<Settings>, Input) -> Result<Output>>;

/// The settings of a plugin that has none.
#[derive(Deserialize, JsonSchema)]
pub struct NoSettings {}

/// Something that a model or a caller can do.
pub struct Action<Settings = NoSettings> {
    spec: ActionSpec,
    // Only `describe` needs the schema, so an instance does not pay for making it.
    schema: fn() -> Value,
    run: Handler<Settings, Value, Outcome>,
}

impl<Settings> Action<Settings> {
    /// Makes an action of a function and its argument struct, whose doc comments describe the
    /// arguments to the model. The name is lower-case words joined by hyphens.
    pub fn new<Args: DeserializeOwned + JsonSchema>(
        name: &str,
        description: &str,
        run: impl Fn(&Context<Settings>, Args) -> Result<Outcome> + 'static,
    ) -> Self {
        Self {
            spec: ActionSpec { name: name.into(), description: description.into(), ..ActionSpec::default() },
            schema: schema_of::<Args>,
            run: Box::new(move |context, args| {
                let args = read_object(args).map_err(|cause| {
                    Error::new("invalid_arguments", format!("The arguments do not fit: {cause}."))
                        .with_fix("Follow the action's schema.")
                })?;
                run(context, args)
            }),
        }
    }

    /// Lists the arguments that short forms may give without names, in order.
    pub fn positional(mut self, arguments: &[&str]) -> Self {
        self.spec.positional = arguments.iter().map(ToString::to_string).collect();
        self
    }

    /// Lists the string arguments that name an element, for the host to [resolve](Context::element).
    pub fn targets(mut self, arguments: &[&str]) -> Self {
        self.spec.targets = arguments.iter().map(ToString::to_string).collect();
        self
    }

    /// Promises that the action changes nothing in the page or on a server.
    pub fn read_only(mut self) -> Self {
        self.spec.read_only = true;
        self
    }

    /// Marks an action that runs the caller's code in the page.
    pub fn runs_script(mut self) -> Self {
        self.spec.runs_script = true;
        self
    }
}

/// All that a module provides. `Settings` is the struct that gets the operator's settings.
pub struct Plugin<Settings = NoSettings> {
    about: Manifest,
    settings: Option<Settings>,
    actions: Vec<Action<Settings>>,
    providers: Vec<(ProviderSpec, Handler<Settings, ModelRequest, ModelReply>)>,
    adjust: fn(&Settings, &mut ProviderSpec),
    policies: Vec<(PolicySpec, Handler<Settings, Question, Answer>)>,
}

impl<Settings: DeserializeOwned + JsonSchema + 'static> Plugin<Settings> {
    /// A plugin that provides nothing yet. Its name has the form of an action's.
    pub fn new(name: &str, version: &str, description: &str) -> Self {
        let about = Manifest {
            name: name.into(),
            version: version.into(),
            description: description.into(),
            abi: VERSION,
            ..Manifest::default()
        };
        Self {
            about,
            settings: None,
            actions: Vec::new(),
            providers: Vec::new(),
            adjust: |_, _| {},
            policies: Vec::new(),
        }
    }

    /// Says what it asks the operator for.
    pub fn capabilities(mut self, capabilities: Capabilities) -> Self {
        self.about.capabilities = capabilities;
        self
    }

    /// Adds an action.
    pub fn action(mut self, action: Action<Settings>) -> Self {
        self.actions.push(action);
        self
    }

    /// Adds a provider, by its name or its whole spec. After a `bad_model_reply` error the loop
    /// asks again, after `context_full` it starts afresh from a summary, and any other ends the run.
    pub fn provider(
        mut self,
        spec: impl Into<ProviderSpec>,
        generate: impl Fn(&Context<Settings>, ModelRequest) -> Result<ModelReply> + 'static,
    ) -> Self {
        self.providers.push((spec.into(), Box::new(generate)));
        self
    }

    /// Lets the settings change each provider's spec, but for its name and prefixes.
    pub fn adjust_providers(mut self, adjust: fn(&Settings, &mut ProviderSpec)) -> Self {
        self.adjust = adjust;
        self
    }

    /// Adds a policy that is asked these kinds of question. An error denies.
    pub fn policy(
        mut self,
        name: &str,
        questions: &[QuestionKind],
        decide: impl Fn(&Context<Settings>, Question) -> Result<Answer> + 'static,
    ) -> Self {
        self.policies.push((PolicySpec { name: name.into(), questions: questions.into() }, Box::new(decide)));
        self
    }

    /// Describes the plugin.
    pub fn manifest(&self) -> Manifest {
        let has_settings = TypeId::of::<Settings>() != TypeId::of::<NoSettings>();
        let actions = self.actions.iter().map(|action| ActionSpec { schema: (action.schema)(), ..action.spec.clone() });
        Manifest {
            actions: actions.collect(),
            providers: self.providers.iter().map(|(spec, _)| spec.clone()).collect(),
            policies: self.policies.iter().map(|(spec, _)| spec.clone()).collect(),
            settings: if has_settings { schema_of::<Settings>() } else { Value::Null },
            ..self.about.clone()
        }
    }

    /// Answers one request of the host. [`export!`](crate::export) and the test harness call this.
    pub fn handle(&mut self, request: Request, host: &dyn Host) -> Response {
        match request.method.as_str() {
            "describe" => Ok(Response { manifest: Some(self.manifest()), ..Response::default() }),
            "configure" => self.configure(request.settings).map(|()| self.configured()),
            _ => self.dispatch(request, host),
        }
        .unwrap_or_else(Response::from)
    }

    pub(crate) fn configure(&mut self, settings: Value) -> Result<()> {
        let settings = read_object(settings).map_err(|cause| {
            Error::new("invalid_settings", format!("The settings do not fit: {cause}."))
                .with_fix("See them with bridle plugin inspect.")
        })?;
        self.providers.iter_mut().for_each(|(spec, _)| (self.adjust)(&settings, spec));
        self.settings = Some(settings);
        Ok(())
    }

    fn configured(&self) -> Response {
        let providers = self.providers.iter().map(|(spec, _)| spec.clone()).collect();
        let manifest = (!self.providers.is_empty()).then(|| Manifest { providers, ..self.about.clone() });
        Response { manifest, ..Response::default() }
    }

    fn dispatch(&self, request: Request, host: &dyn Host) -> Result<Response> {
        let Request { method, name, call, model, question, .. } = request;
        let cannot = || {
            Error::new("plugin_failed", format!("The plugin {} cannot answer {method} {name:?}.", self.about.name))
                .with_fix("Build it again with bridle plugin build.")
        };
        let context = Context { settings: self.settings.as_ref().ok_or_else(cannot)?, targets: &[], host };
        let mut response = Response::default();
        match (method.as_str(), call, model, question) {
            ("run", Some(call), _, _) => {
                let action = self.actions.iter().find(|action| action.spec.name == name).ok_or_else(cannot)?;
                response.outcome = Some((action.run)(&Context { targets: &call.targets, ..context }, call.args)?);
            }
            ("generate", _, Some(model), _) => {
                let (_, generate) = self.providers.iter().find(|(spec, _)| spec.name == name).ok_or_else(cannot)?;
                response.turn = Some(generate(&context, model)?);
            }
            ("decide", _, _, Some(question)) => {
                let (_, decide) = self.policies.iter().find(|(spec, _)| spec.name == name).ok_or_else(cannot)?;
                response.answer = Some(decide(&context, question)?);
            }
            _ => return Err(cannot()),
        }
        Ok(response)
    }
}

/// Reads an object that the host leaves out when it is empty.
fn read_object<T: DeserializeOwned>(object: Value) -> serde_json::Result<T> {
    from_value(if object.is_null() { json!({}) } else { object })
}
