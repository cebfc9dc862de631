//! The Chat tab: the controls for a [`chat::Chat`].
//!
//! A control's signal only queues what is to be done, with [`later`]. The end of the frame does it, takes in what
//! the agent sent, and brings the controls up to date. So nothing here is ever entered twice.

mod attachments;
mod bars;
mod cards;
mod composer;
mod conversations;
mod log;
mod look;
mod rich;
mod rows;
mod setup;
mod undo;

use std::time::{Duration, Instant};

use chat::transcript::{Item, Severity, Status};
use chat::{Chat, Host, Remembered, Stage};
use godot::classes::control::SizeFlags;
use godot::classes::{Button, HBoxContainer, MarginContainer, VBoxContainer};
use godot::prelude::*;

use super::widgets::{add, themed};
use crate::session::{session, state};
use crate::{engine, person, turns};

/// How often text that streams is shown.
const PERIOD: Duration = Duration::from_millis(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Page {
    Log,
    Conversations,
    Setup,
}

struct Panel {
    chat: Chat,
    remembered: Remembered,
    page: Page,
    title: Gd<godot::classes::Label>,
    new: Gd<Button>,
    switches: [(Page, Gd<Button>); 2],
    log: log::Log,
    conversations: conversations::Conversations,
    setup: setup::Setup,
    bars: bars::Bars,
    composer: composer::Composer,
    drop_zone: attachments::DropZone,
    shown: Instant,
    shown_revision: u64,
    /// The turn that is being recorded, and the revision of the transcript up to which its writes are.
    recorded: Option<(String, u64)>,
}

type Deed = Box<dyn FnOnce(&mut Panel)>;

/// The controls are made, and the agent is started, when the tab is first seen.
#[derive(Default)]
struct Tab {
    page: Option<Gd<MarginContainer>>,
    panel: Option<Box<Panel>>,
    deeds: Vec<Deed>,
}

fn later(deed: impl FnOnce(&mut Panel) + 'static) {
    state(|tab: &mut Tab| tab.deeds.push(Box::new(deed)));
}

/// A button's handler.
fn does(deed: impl Fn(&mut Panel) + Clone + 'static) -> impl Fn() + 'static {
    move || later(deed.clone())
}

pub fn page() -> Gd<MarginContainer> {
    let page = MarginContainer::new_alloc();
    state(|tab: &mut Tab| tab.page = Some(page.clone()));
    page
}

/// Called at the end of each frame.
pub fn tend() {
    /// Puts the panel back even after a panic.
    struct Lent(Option<Box<Panel>>);
    impl Drop for Lent {
        fn drop(&mut self) {
            state(|tab: &mut Tab| tab.panel = self.0.take());
        }
    }
    let Some(page) = state(|tab: &mut Tab| tab.page.clone()) else { return };
    let (mut lent, is_visible) = (Lent(state(|tab: &mut Tab| tab.panel.take())), page.is_visible_in_tree());
    if lent.0.is_none() && is_visible {
        lent.0 = Some(Box::new(Panel::new(&page)));
    }
    let Some(panel) = &mut lent.0 else { return };
    let deeds = state(|tab: &mut Tab| std::mem::take(&mut tab.deeds));
    let has_acted = !deeds.is_empty();
    panel.chat.pump();
    deeds.into_iter().for_each(|deed| deed(panel));
    panel.record();
    if is_visible && (has_acted || panel.shown_revision != panel.chat.revision || panel.shown.elapsed() >= PERIOD) {
        panel.show(has_acted);
    }
}

impl Panel {
    fn new(page: &Gd<MarginContainer>) -> Self {
        themed(page, |page| {
            page.set_theme(&look::theme());
            later(|panel| panel.log.reset());
        });
        let column = add(page, VBoxContainer::new_alloc());
        let bar = add(&column, HBoxContainer::new_alloc());
        let title = add(&bar, look::line("Title"));
        let begin = |panel: &mut Panel| panel.open(None);
        let new = add(&bar, look::lasting_tool("New", "Add", "Begin a new conversation.", does(begin)));
        let switch = |page: Page, name: &str, icon: &'static str, tip: &str| {
            let toggle = move |panel: &mut Panel| panel.go_to(if panel.page == page { Page::Log } else { page });
            let mut button = add(&bar, look::lasting_tool(name, icon, tip, does(toggle)));
            button.set_toggle_mode(true);
            (page, button)
        };
        let switches = [
            switch(Page::Conversations, "History", "History", "Resume, rename or delete a conversation."),
            switch(Page::Setup, "Configure", "Tools", "Choose the agent and the model."),
        ];
        let mut middle = add(&column, MarginContainer::new_alloc());
        middle.set_v_size_flags(SizeFlags::EXPAND_FILL);
        let mut panel = Self {
            chat: Chat::default(),
            remembered: session().project_home.load("chat").unwrap_or_default(),
            page: Page::Log,
            title,
            new,
            switches,
            log: log::Log::new(&middle),
            conversations: conversations::Conversations::new(&middle),
            setup: setup::Setup::new(&middle),
            bars: bars::Bars::new(&column),
            composer: composer::Composer::new(&column),
            drop_zone: attachments::DropZone::new(page),
            shown: Instant::now(),
            shown_revision: u64::MAX,
            recorded: None,
        };
        panel.start();
        panel
    }

    fn start(&mut self) {
        let (session, Remembered { command, conversation }) = (session(), self.remembered.clone());
        match super::program() {
            Ok(program) => {
                let host =
                    Host { program, project: session.project.root().into(), home: session.home.dir().into(), command };
                self.chat.start(host, conversation);
            }
            Err(error) => self.chat.transcript.notice(Severity::Error, &error.message),
        }
    }

    fn remember(&mut self, remembered: Remembered) {
        if std::mem::replace(&mut self.remembered, remembered) != self.remembered
            && let Err(cause) = session().project_home.store("chat", &self.remembered)
        {
            engine::toast(&format!("The chat's settings could not be stored: {cause}"));
        }
    }

    /// `command` is nothing for the built-in assistant.
    fn host(&mut self, command: Option<String>) {
        self.remember(Remembered { command, conversation: None });
        self.start();
    }

    fn open(&mut self, conversation: Option<String>) {
        self.chat.open(conversation);
        self.go_to(Page::Log);
        self.composer.focus();
    }

    fn go_to(&mut self, page: Page) {
        self.page = page;
        if page == Page::Conversations {
            self.chat.list();
        }
    }

    /// Follows the turns, whether or not the tab is seen.
    fn record(&mut self) {
        if self.chat.is_idle() || self.chat.turn.is_some() {
            let has_begun = self.chat.transcript.items.iter().any(|(item, _)| matches!(item, Item::Prompt { .. }));
            let conversation = self.chat.session.as_ref().filter(|_| has_begun);
            if conversation != self.remembered.conversation.as_ref() {
                self.remember(Remembered { conversation: conversation.cloned(), ..self.remembered.clone() });
            }
        }
        if let Some((_, seen)) = self.recorded.as_mut().filter(|_| !self.chat.is_ours()) {
            let since = std::mem::replace(seen, self.chat.transcript.revision);
            self.note_own_writes(Some(since));
        }
        let task = self.chat.turn.as_ref().map(|turn| &turn.task);
        if task != self.recorded.as_ref().map(|(task, _)| task) {
            person::gate::end_chats_task();
            self.recorded = task.map(|task| (task.clone(), self.chat.transcript.revision));
            task.into_iter().for_each(|task| turns::begin(task));
        }
    }

    /// Another agent writes files with tools of its own, of which only its cards tell. Without `since`, this looks
    /// again at what is still to be written.
    fn note_own_writes(&self, since: Option<u64>) {
        for (item, _) in self.chat.transcript.items.iter().filter(|(_, revision)| Some(*revision) > since) {
            let Item::Call(call) = item else { continue };
            for path in call.files.iter().filter_map(|file| session().project.resolve(&file.path).ok()) {
                match call.status {
                    Status::Running => turns::announce(&path),
                    Status::Done if since.is_some() => turns::confirm(&path),
                    _ => {}
                }
            }
        }
    }

    fn show(&mut self, has_acted: bool) {
        self.shown = Instant::now();
        let chat = &self.chat;
        self.log.show(chat);
        self.bars.show_progress(chat);
        self.drop_zone.show();
        if std::mem::replace(&mut self.shown_revision, chat.revision) == chat.revision && !has_acted {
            return;
        }
        self.title.set_text(match self.page {
            Page::Conversations => "Conversations",
            Page::Setup => "Agent and Model",
            Page::Log if chat.title.is_empty() => "New Conversation",
            Page::Log => &chat.title,
        });
        self.new.set_disabled(chat.turn.is_some() || !matches!(chat.stage, Stage::Ready | Stage::Refused));
        self.switches.iter_mut().for_each(|(page, button)| button.set_pressed_no_signal(*page == self.page));
        self.log.show_page(chat, self.page == Page::Log);
        self.conversations.show(chat, self.page == Page::Conversations);
        self.setup.show(chat, self.page == Page::Setup);
        self.bars.show(chat);
        self.composer.show(chat, self.page == Page::Log);
    }
}
