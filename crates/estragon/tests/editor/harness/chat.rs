//! The dock's Chat tab, as the person uses it.

use std::ops::Deref;
use std::path::Path;

use serde_json::{Value, json};

use super::{Editor, Godot, Project};

/// For scripts: `page`; `seen`, the last visible control with a name or a text; and `words`, all that one shows.
const PARTS: &str = "\
if not plugin.has_meta('chat'):
    plugin.set_meta('chat', EditorInterface.get_base_control().find_child('Estragon', true, false).get_node('Chat'))
var page: Control = plugin.get_meta('chat')
var visible := func(top): return top.find_children('*', 'Control', true, false).filter(func(it): return it.is_visible_in_tree())
var seen := func(text): return ([null] + visible.call(page).filter(func(it): return it.name == text or it.get('text') == text)).back()
var words := func(top): return '\\n'.join(visible.call(top).map(\
    func(it): return it.get_parsed_text() if it is RichTextLabel else str(it.get('text')) if it.get('text') else ''))
";

/// A windowed editor that fills its screen, with the Chat tab in front.
pub struct Chat(pub Editor);

impl Deref for Chat {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.0
    }
}

impl Chat {
    pub fn open(project: Project) -> Self {
        let chat = Self(Editor::open(project, Godot::windowed));
        let window =
            chat.person("return DisplayServer.window_get_native_handle(DisplayServer.WINDOW_HANDLE)").to_string();
        chat.xdotool(&["windowmove", &window, "0", "0", "windowsize", &window, "1280", "720"]);
        chat.until("page.get_window().position == Vector2i.ZERO and page.get_window().size == Vector2i(1280, 720)");
        chat.run(&[
            "var tab: Node = page",
            "while tab is Control:",
            "    if tab.get_parent() is TabContainer: tab.show()",
            "    tab = tab.get_parent()",
        ]);
        chat.until_idle();
        chat
    }

    /// Runs lines of GDScript that may use [`PARTS`].
    #[track_caller]
    pub fn run(&self, lines: &[&str]) -> Value {
        self.person(&format!("{PARTS}{}", lines.join("\n")))
    }

    #[track_caller]
    pub fn ask(&self, expression: &str) -> Value {
        self.run(&[&format!("return {expression}")])
    }

    #[track_caller]
    pub fn until(&self, expression: &str) {
        self.wait_until(expression, || self.run(&["await frames(2)", &format!("return {expression}")]) == true);
    }

    pub fn words(&self) -> String {
        self.ask("words.call(page)").as_str().unwrap().into()
    }

    #[track_caller]
    pub fn until_shown(&self, text: &str) {
        self.until(&format!("{} in words.call(page)", json!(text)));
    }

    #[track_caller]
    pub fn until_idle(&self) {
        self.until("seen.call('Send') != null and not seen.call('Send').disabled");
    }

    /// Presses the last button that has this name or text, wherever it is scrolled to.
    #[track_caller]
    pub fn press(&self, name: &str) {
        let button = format!("seen.call({})", json!(name));
        self.until(&format!("{button} != null and not {button}.disabled"));
        self.run(&[&format!("{button}.pressed.emit()"), "await frames(2)"]);
    }

    #[track_caller]
    pub fn enter(&self, field: &str, text: &str) {
        self.until(&format!("seen.call('{field}') != null"));
        let (field, text) = (format!("seen.call('{field}')"), json!(text));
        self.run(&[
            &format!("{field}.text = {text}"),
            &format!("{field}.text_submitted.emit({text})"),
            "await frames(2)",
        ]);
    }

    /// Picks from a list or a drop-down, once it has that item.
    #[track_caller]
    pub fn choose(&self, list: &str, item: &str) {
        let list = format!("seen.call('{list}')");
        let place = format!("range({list}.item_count).map({list}.get_item_text).find('{item}')");
        self.until(&format!("{list} != null and {place} >= 0"));
        self.run(&[&format!("{list}.item_selected.emit({place})"), "await frames(2)"]);
    }

    #[track_caller]
    pub fn send(&self, prompt: &str) {
        self.run(&[&format!("seen.call('Prompt').text = {}", json!(prompt))]);
        self.press("Send");
    }

    /// Sends a prompt, and waits for the end of a turn that shows `last`.
    #[track_caller]
    pub fn turn(&self, prompt: &str, last: &str) {
        self.send(prompt);
        self.until_shown(last);
        self.until_idle();
    }

    /// Selects a conversation in the list.
    #[track_caller]
    pub fn select(&self, title: &str) {
        let tree = "page.find_child('Conversations', true, false)";
        let found =
            format!("{tree}.get_root().get_children().filter(func(it): return it.get_text(0) == {})", json!(title));
        self.until(&format!("{tree}.get_root() != null and {found}.size() > 0"));
        self.run(&[&format!("{found}[0].select(0)"), "await frames(2)"]);
    }

    /// The middle of a control on the screen, as arguments for `xdotool mousemove`.
    pub fn middle(&self, control: &str) -> [String; 2] {
        let at = format!("var at := Vector2i({control}.get_screen_position() + {control}.size / 2)");
        let at = self.run(&["await frames(3)", &at, "return [at.x, at.y]"]);
        [at[0].to_string(), at[1].to_string()]
    }

    /// Saves the screen into the folder `$ESTRAGON_SCREENSHOTS`, if that is set.
    pub fn photograph(&self, name: &str) {
        if let Some(dir) = std::env::var_os("ESTRAGON_SCREENSHOTS") {
            self.run(&[
                "page.custom_minimum_size.x = 300",
                "await plugin.get_tree().create_timer(0.3).timeout",
                "await frames(4)",
            ]);
            self.screenshot(Path::new(&dir).join(format!("{name}.png")));
        }
    }
}

/// Stores a conversation of this many messages, whose title is its first prompt, "Question 0". Returns its id.
pub fn store_conversation(project: &Project, model: &super::model::StandIn, messages: usize, reply: &str) -> String {
    let mut acp = project.acp(&model.flags());
    for number in 0..messages / 2 {
        model.script([super::model::Step::say(&format!("{reply}\n\nAnswer {number}."))]);
        assert_eq!(acp.prompt(format!("Question {number}")), "end_turn");
    }
    acp.session.clone()
}
