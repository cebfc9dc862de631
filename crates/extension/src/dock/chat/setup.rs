//! Choosing the agent, and the built-in assistant's endpoint, key and model.

use chat::{AGENTS, Chat, Stage, list, text};
use godot::classes::scroll_container::ScrollMode;
use godot::classes::{
    Button, Control, HBoxContainer, ItemList, Label, LineEdit, MarginContainer, OptionButton, ScrollContainer,
    VBoxContainer,
};
use godot::prelude::*;
use serde_json::{Value, json};

use super::{Page, Panel, does, later, look};
use crate::dock::widgets::{add, button, on, paragraph, scaled, wide};

const FORMATS: [(&str, &str); 3] = [("openai", "OpenAI"), ("anthropic", "Anthropic"), ("gemini", "Gemini")];
const THINKING: [(&str, &str); 5] =
    [("default", "Default"), ("off", "Off"), ("low", "Low"), ("medium", "Medium"), ("high", "High")];

pub struct Setup {
    page: Gd<ScrollContainer>,
    agent: Gd<OptionButton>,
    /// The place in that list that the person has picked, until that agent is started.
    picked: Option<usize>,
    other: Gd<VBoxContainer>,
    command: Gd<LineEdit>,
    offered: Gd<OptionButton>,
    ours: Gd<VBoxContainer>,
    provider: Gd<OptionButton>,
    format: Gd<OptionButton>,
    thinking: Gd<OptionButton>,
    /// Each with the key of its setting.
    fields: Vec<(&'static str, Gd<LineEdit>)>,
    key: Gd<LineEdit>,
    forget: Gd<Button>,
    model: Gd<LineEdit>,
    models: Gd<ItemList>,
    /// The settings that the fields were last filled from.
    shown: Value,
    verdict: Gd<Label>,
}

/// A row as in the Inspector: the name, and then `control`.
fn row<T: Inherits<Control> + Inherits<Node>>(rows: &Gd<VBoxContainer>, name: &str, control: Gd<T>) -> Gd<T> {
    let row = add(rows, HBoxContainer::new_alloc());
    let mut label = add(&row, Label::new_alloc());
    label.set_text(name);
    label.set_custom_minimum_size(Vector2::new(scaled(76.0), 0.0));
    control.clone().upcast::<Control>().set_accessibility_name(name);
    add(&row, wide(control))
}

fn options(rows: &Gd<VBoxContainer>, name: &str, chosen: fn(&mut Panel, usize)) -> Gd<OptionButton> {
    let mut options = row(rows, name, look::options(&format!("{name}Choice"), chosen));
    options.set_clip_text(true);
    options
}

/// `entered` hears its text on Enter, and when it is left.
fn field(rows: &Gd<VBoxContainer>, name: &str, entered: impl Fn(&mut Panel, String) + Clone + 'static) -> Gd<LineEdit> {
    let mut field = row(rows, name, LineEdit::new_alloc());
    field.set_name(&format!("{name}Field"));
    for signal in ["text_submitted", "focus_exited"] {
        let (own, entered) = (field.clone(), entered.clone());
        on(&field, signal, move |_| {
            let (own, entered) = (own.clone(), entered.clone());
            later(move |panel| entered(panel, own.get_text().to_string().trim().into()));
        });
    }
    field
}

fn spelled(setting: &Value) -> String {
    setting.as_u64().map_or_else(|| text(setting).into(), |number| number.to_string())
}

fn setting(rows: &Gd<VBoxContainer>, name: &str, key: &'static str, tip: &str) -> (&'static str, Gd<LineEdit>) {
    let mut field = field(rows, name, move |panel, typed| {
        let known = &panel.chat.settings[key];
        if typed != spelled(known) {
            let number = typed.parse::<u64>().ok().filter(|_| known.is_number());
            panel.chat.configure(json!({key: number.map_or(json!(typed), Value::from)}));
        }
    });
    field.set_tooltip_text(tip);
    (key, field)
}

impl Setup {
    pub fn new(parent: &Gd<MarginContainer>) -> Self {
        let mut page = add(parent, ScrollContainer::new_alloc());
        page.set_horizontal_scroll_mode(ScrollMode::DISABLED);
        page.set_follow_focus(true);
        let rows = add(&page, wide(VBoxContainer::new_alloc()));
        let agent = options(&rows, "Agent", pick_agent);

        let other = add(&rows, VBoxContainer::new_alloc());
        let mut command = row(&other, "Command", LineEdit::new_alloc());
        command.set_name("CommandField");
        let offered = options(&other, "Model", |panel, index| {
            panel.chat.models.options.get(index).cloned().into_iter().for_each(|(id, _)| panel.chat.set_model(&id));
        });
        let about = "Any agent that speaks the Agent Client Protocol. It is given Estragon's tools. It also has its own, \
                     which run with your full rights under its own rules.";
        add(&other, look::small(paragraph(about)));
        add(&other, button("Start Agent", "", does(start_other)));
        on(&command, "text_submitted", |_| later(start_other));

        let ours = add(&rows, VBoxContainer::new_alloc());
        let provider = options(&ours, "Provider", |panel, index| {
            let endpoint = list(&panel.chat.settings["providers"]).get(index).map(|provider| provider["id"].clone());
            endpoint.into_iter().for_each(|endpoint| panel.chat.configure(json!({"endpoint": endpoint})));
        });
        let endpoint =
            setting(&ours, "Endpoint", "endpoint", "Your prompts and the project's context go to this address.");
        let format = options(&ours, "Format", |panel, index| panel.chat.configure(json!({"api": FORMATS[index].0})));
        let mut key = field(&ours, "Key", |panel, key| {
            if !key.is_empty() {
                panel.setup.key.clear();
                panel.chat.set_key(&key);
            }
        });
        key.set_secret(true);
        let beside = |field: &Gd<LineEdit>, tool: Gd<Button>| add(&field.get_parent().expect("it is in a row"), tool);
        let forget = beside(
            &key,
            look::lasting_tool("Forget", "Remove", "Remove the key.", does(|panel| panel.chat.set_key(""))),
        );
        let model = setting(&ours, "Model", "model", "Type its name, or pick it from the list.");
        let tip = "List the endpoint's models.";
        beside(&model.1, look::lasting_tool("ListModels", "Search", tip, does(|panel| panel.chat.list_models())));
        on(&model.1, "text_changed", |_| later(|_| {}));
        let mut models = add(&ours, ItemList::new_alloc());
        models.set_name("Models");
        models.set_theme_type_variation("ItemListSecondary");
        models.set_focus_mode(godot::classes::control::FocusMode::NONE);
        models.set_custom_minimum_size(Vector2::new(0.0, scaled(110.0)));
        let own = models.clone();
        on(&models, "item_selected", move |arguments| {
            let name = own.get_item_text(arguments[0].to()).to_string();
            later(move |panel| panel.chat.configure(json!({"model": name})));
        });
        let thinking =
            options(&ours, "Thinking", |panel, index| panel.chat.configure(json!({"thinking": THINKING[index].0})));
        let context = setting(&ours, "Context", "contextTokens", "The size of the model's context, in tokens.");
        let steps = setting(&ours, "Steps", "maxSteps", "How often the model is asked in one turn.");
        let buttons = add(&ours, HBoxContainer::new_alloc());
        add(&buttons, wide(button("Test Connection", "Make one small request.", does(|panel| panel.chat.test()))));
        add(&buttons, wide(button("Done", "", does(|panel| panel.go_to(Page::Log)))));
        let mut verdict = add(&ours, paragraph(""));
        verdict.set_name("Verdict");

        let (fields, model, shown) = (vec![endpoint, model.clone(), context, steps], model.1, Value::Null);
        Self {
            page,
            agent,
            picked: None,
            other,
            command,
            offered,
            ours,
            provider,
            format,
            thinking,
            fields,
            key,
            forget,
            model,
            models,
            shown,
            verdict,
        }
    }

    pub fn show(&mut self, chat: &Chat, is_shown: bool) {
        self.page.set_visible(is_shown);
        if !is_shown {
            self.picked = None;
            return;
        }
        let place =
            |command: &String| AGENTS.iter().position(|(_, known, _)| known == command).unwrap_or(AGENTS.len()) + 1;
        let agent = self.picked.unwrap_or(chat.host.command.as_ref().map_or(0, place));
        let names = ["Built-in"].into_iter().chain(AGENTS.map(|(name, ..)| name)).chain(["Other"]);
        look::fill(&mut self.agent, names, Some(agent));
        self.agent.set_disabled(chat.turn.is_some());
        self.other.set_visible(agent > 0);
        if self.command.get_text().is_empty() && self.picked.is_none() {
            self.command.set_text(chat.host.command.as_deref().unwrap_or_default());
        }
        look::fill_choice(&mut self.offered, &chat.models);
        let offers_models = self.picked.is_none() && !chat.models.options.is_empty();
        self.offered.get_parent_control().iter_mut().for_each(|row| row.set_visible(offers_models));
        self.ours.set_visible(agent == 0 && chat.stage != Stage::Ended);
        self.show_ours(chat);
    }

    fn show_ours(&mut self, chat: &Chat) {
        let (settings, providers) = (&chat.settings, list(&chat.settings["providers"]));
        let provider = providers.iter().position(|provider| provider["endpoint"] == settings["endpoint"]);
        let other = if text(&settings["endpoint"]).is_empty() { "Choose…" } else { "Other" };
        let names = providers.iter().map(|provider| text(&provider["name"])).chain(provider.is_none().then_some(other));
        look::fill(&mut self.provider, names, provider.or(Some(providers.len())));
        for (options, choices, key) in
            [(&mut self.format, &FORMATS[..], "api"), (&mut self.thinking, &THINKING, "thinking")]
        {
            look::fill(
                options,
                choices.iter().map(|(_, name)| *name),
                choices.iter().position(|(id, _)| settings[key] == *id),
            );
        }
        for (key, field) in self.fields.iter_mut().filter(|(key, _)| self.shown[*key] != settings[*key]) {
            field.set_text(&spelled(&settings[*key]));
        }
        self.shown = settings.clone();

        let variable = text(&settings["keyVariable"]);
        let (short, long) = match text(&settings["key"]) {
            "store" => ("Stored", "It is in the system's credential store.".to_owned()),
            "memory" => {
                ("Kept for now", "This system has no credential store, so it lasts until the editor closes.".into())
            }
            "environment" => (variable, format!("It comes from the variable {variable}.")),
            _ => ("None", "It goes to the system's credential store, and into no file.".into()),
        };
        self.key.set_placeholder(short);
        self.key.set_tooltip_text(&long);
        self.forget.set_visible(matches!(text(&settings["key"]), "store" | "memory"));

        // What is being typed narrows the list.
        let typed = self.model.get_text().to_string();
        let query = if settings["model"] == typed && chat.listed_models.contains(&typed) { "" } else { &typed };
        let found = chat::mention::search(query, &chat.listed_models, 1000);
        let names: Vec<_> = found.into_iter().map(|index| chat.listed_models[index].as_str()).collect();
        if !(0..self.models.get_item_count())
            .map(|row| self.models.get_item_text(row).to_string())
            .eq(names.iter().copied())
        {
            self.models.clear();
            names.iter().for_each(|name| _ = self.models.add_item(*name));
        }
        names
            .iter()
            .position(|name| settings["model"] == *name)
            .into_iter()
            .for_each(|row| self.models.select(row as i32));
        self.models.set_visible(!chat.listed_models.is_empty());

        self.verdict.set_text(chat.verdict.as_ref().map_or("", |(_, text)| text));
        if let Some((severity, _)) = chat.verdict {
            self.verdict.add_theme_color_override("font_color", look::of_severity(severity).1);
        }
    }
}

/// Another agent starts only once the person has seen its command.
fn pick_agent(panel: &mut Panel, index: usize) {
    panel.setup.picked = (index > 0).then_some(index);
    match index.checked_sub(1) {
        Some(known) => panel.setup.command.set_text(AGENTS.get(known).map_or("", |(_, command, _)| command)),
        None if panel.remembered.command.is_some() => panel.host(None),
        None => {}
    }
}

fn start_other(panel: &mut Panel) {
    let command = panel.setup.command.get_text().to_string();
    if panel.chat.turn.is_none() && !command.trim().is_empty() {
        panel.host(Some(command.trim().into()));
        panel.go_to(Page::Log);
    }
}
