//! What stands between the transcript and the input: questions, pending commands, and the phase.

use chat::{Chat, Question, Stage, text};
use godot::classes::control::MouseFilter;
use godot::classes::text_server::AutowrapMode;
use godot::classes::{Button, HBoxContainer, Label, PanelContainer, TextureRect, VBoxContainer};
use godot::prelude::*;

use super::{Panel, does, look, rich};
use crate::dock::widgets::{self, add, button, paragraph, scaled};

pub struct Bars {
    question: Gd<PanelContainer>,
    asked: Option<Question>,
    pending: Gd<PanelContainer>,
    waiting: Gd<Label>,
    run: Gd<Button>,
    restart: Gd<Button>,
    status: Gd<HBoxContainer>,
    spinner: Gd<TextureRect>,
    phase: Gd<Label>,
    activity: Gd<Label>,
    tokens: Gd<Label>,
}

impl Bars {
    pub fn new(column: &Gd<VBoxContainer>) -> Self {
        let mut question = add(column, look::panel(look::QUESTION));
        question.set_name("Question");
        question.hide();
        let pending = add(column, look::panel(look::CARD));
        let row = add(&pending, HBoxContainer::new_alloc());
        let mut waiting = add(&row, look::line("Pending"));
        waiting.set_mouse_filter(MouseFilter::PASS);
        let run = |panel: &mut Panel| {
            panel.chat.run_pending();
            panel.log.follow();
        };
        let run = add(&row, button("Run", "Run them in order, up to the first that fails.", does(run)));
        add(&row, look::lasting_tool("Discard", "Remove", "Discard them.", does(|panel| panel.chat.discard_pending())));
        let restart = add(column, button("Start Again", "Start the agent again.", does(Panel::start)));

        let activity = add(column, look::small(look::line("Doing")));
        let status = add(column, HBoxContainer::new_alloc());
        let spinner = add(&status, look::symbol("Progress1"));
        let phase = add(&status, look::small(look::line("Phase")));
        let mut tokens = add(&status, look::small(Label::new_alloc()));
        tokens.set_name("Tokens");
        tokens.set_mouse_filter(MouseFilter::PASS);
        Self { question, asked: None, pending, waiting, run, restart, status, spinner, phase, activity, tokens }
    }

    /// What changes with time.
    pub fn show_progress(&mut self, chat: &Chat) {
        let phase = match (&chat.turn, chat.stage) {
            (Some(turn), _) => {
                let phase = match chat.questions.is_empty() {
                    _ if turn.stopped.is_some() => "Stopping",
                    true => turn.phase,
                    false => "Waiting for you",
                };
                let frame = turn.began.elapsed().as_millis() / 120 % 8 + 1;
                self.spinner.set_texture(&widgets::icon(&format!("Progress{frame}")));
                format!("{phase} · {}", look::duration(turn.began.elapsed()))
            }
            (None, Stage::Starting) => "Starting…".into(),
            (None, Stage::Opening) => "Opening the conversation…".into(),
            (None, _) => String::new(),
        };
        self.spinner.set_visible(chat.turn.is_some());
        self.phase.set_text(&phase);
        // It stays for the whole turn, so that the transcript does not jump.
        self.activity.set_visible(chat.turn.is_some());
        self.activity.set_text(chat.turn.as_ref().and_then(|turn| turn.detail.lines().next()).unwrap_or_default());
        self.status.set_visible(!phase.is_empty() || !chat.usage.is_null());
    }

    pub fn show(&mut self, chat: &Chat) {
        self.pending.set_visible(!chat.pending.is_empty());
        self.waiting.set_text(&catalog::count(chat.pending.len(), "pending command"));
        self.waiting.set_tooltip_text(&format!("Kept while no editor was open:\n{}", chat.pending.join("\n")));
        self.run.set_disabled(!chat.is_idle());
        self.restart.set_visible(matches!(chat.stage, Stage::Ended | Stage::Refused));

        let (usage, mut tip) = (&chat.usage, Vec::new());
        let short =
            |amount: u64| if amount < 1000 { amount.to_string() } else { format!("{:.1}k", amount as f64 / 1000.0) };
        self.tokens.set_text(&usage["used"].as_u64().map(|used| format!("{} tokens", short(used))).unwrap_or_default());
        tip.push(format!("In the context: {} of {}", usage["used"], usage["size"]));
        for (name, key) in [("Sent", "inputTokens"), ("Of those, cached", "cachedTokens"), ("Received", "outputTokens")]
        {
            tip.extend(usage["_meta"]["estragon"].get(key).map(|amount| format!("{name}: {amount}")));
        }
        tip.extend(
            usage["cost"]["amount"]
                .as_f64()
                .map(|cost| format!("Cost: {cost:.2} {}", text(&usage["cost"]["currency"]))),
        );
        self.tokens.set_tooltip_text(&tip.join("\n"));

        if self.asked.as_ref() != chat.questions.first() {
            self.asked = chat.questions.first().cloned();
            look::empty(&self.question);
            self.question.set_visible(self.asked.is_some());
            self.asked.iter().for_each(|question| ask(&self.question, question));
        }
    }
}

/// No button takes the focus, so that typing on cannot answer.
fn ask(panel: &Gd<PanelContainer>, question: &Question) {
    const MOST_LINES: usize = 7;
    let column = add(panel, VBoxContainer::new_alloc());
    let mut title = add(&column, paragraph(&question.title));
    title.add_theme_font_override("font", &look::font("bold"));
    title.add_theme_stylebox_override("normal", &godot::classes::StyleBoxEmpty::new_gd());
    title.set_max_lines_visible(2);
    // It scrolls, since the person must be able to read all that they allow.
    let mut operation = add(&column, rich::code_label());
    let text = if question.title.len() > 50 {
        format!("{}\n{}", question.title, question.text)
    } else {
        question.text.clone()
    };
    let lines: usize = text.lines().take(MOST_LINES).map(|line| line.len() / 30 + 1).sum();
    operation.set_fit_content(false);
    operation.set_scroll_active(true);
    operation.set_custom_minimum_size(Vector2::new(0.0, scaled(18.0) * lines.min(MOST_LINES) as f32));
    operation.add_text(&text);
    for (id, name) in &question.options {
        let (question, id) = (question.clone(), id.clone());
        let answer = move |panel: &mut Panel| {
            // The person may have changed the file while the question stood.
            panel.note_own_writes(None);
            panel.chat.answer(&question, &id);
        };
        let mut option = add(&column, button(name, "", does(answer)));
        option.set_autowrap_mode(AutowrapMode::WORD_SMART);
    }
}
