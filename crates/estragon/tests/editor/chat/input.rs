//! The keyboard, the mouse, and the conversation list.

use serde_json::json;

use super::KEY;
use crate::harness::chat::Chat;
use crate::harness::model::{StandIn, Step};

pub fn mentions_and_drops(chat: &Chat, model: &StandIn) {
    chat.press("New");
    chat.until_idle();
    chat.xdotool(&["type", "see @hro"]);
    chat.until("seen.call('Prompt').text == 'see @hro' and seen.call('Mentions') != null and seen.call('Mentions').get_item_text(0) == 'hero.gd'");
    chat.photograph("mention");
    chat.xdotool(&["key", "Return"]);
    chat.until("seen.call('Prompt').text == 'see @hero.gd ' and seen.call('Mentions') == null");

    let [x, y] = chat.middle("page");
    let drags = [
        "{'type': 'nodes', 'nodes': [root.get_node('Mark').get_path()]}",
        "{'type': 'files', 'files': ['res://notes.txt']}",
    ];
    for (data, chip) in drags.into_iter().zip(["Mark  ×", "notes.txt  ×"]) {
        chat.xdotool(&["mousemove", &x, "300"]);
        chat.run(&[&format!("EditorInterface.get_base_control().force_drag({data}, Control.new())")]);
        chat.until("seen.call('DropZone') != null");
        chat.xdotool(&["mousemove", &x, &y, "click", "1"]);
        chat.until_shown(chip);
    }
    chat.photograph("attached");
    model.script([Step::say("I see them.")]);
    chat.xdotool(&["key", "shift+Return", "x", "Return"]);
    chat.until_shown("I see them.");
    for part in ["see @hero.gd \\nx", "var speed", "res://main.tscn#Mark", "res://notes.txt"] {
        assert!(model.last_request().contains(part), "no {part:?} in {}", model.last_request());
    }
}

pub fn modes_and_questions(chat: &Chat, model: &StandIn) {
    chat.until_idle();
    chat.choose("Mode", "Ask");
    chat.press("New");
    model.script([Step::calling("edit", json!({"ops": [{"op": "remove", "node": "Mark"}]})), Step::say("I cannot.")]);
    chat.turn("remove it", "forbidden: Ask mode");
    assert_eq!(chat.ask("root.has_node('Mark')"), true);

    chat.choose("Mode", "Agent");
    let add = json!({"action": "add", "name": "helper", "command": ["helper-server"]});
    model.script([
        Step::calling("connections", add).call("connections", json!({"action": "tools", "name": "helper"})),
        Step::say("As you wish."),
    ]);
    chat.send("use the helper");
    chat.until("seen.call('Question') != null and 'helper-server' in words.call(seen.call('Question'))");
    chat.photograph("question");
    chat.until("'As you wish.' in words.call(page) or (seen.call('Decline') != null and seen.call('Decline').emit_signal('pressed') < 0)");
    assert!(model.last_request().contains("declined"));
    chat.until_idle();
}

pub fn conversations(chat: &Chat, model: &StandIn) {
    const BAR: &str = "seen.call('Transcript').get_v_scroll_bar()";
    let at_end = format!("{BAR}.value > 0 and {BAR}.value + {BAR}.page >= {BAR}.max_value - 1");
    chat.press("History");
    chat.select("Question 0");
    chat.photograph("conversations");
    chat.press("Rename");
    chat.enter("NewTitle", "Старое [b]");
    chat.select("Старое [b]");
    chat.press("Resume");
    chat.until_shown("Answer 14.");
    chat.until(&at_end);
    assert!(!chat.words().contains("Answer 0."));
    chat.press("Show Earlier Messages");
    chat.until_shown("Answer 0.");

    model.script([Step::say("One more.").hold()]);
    chat.send("more");
    chat.until(&at_end);
    chat.run(&[&format!("{BAR}.value = 100")]);
    model.release();
    chat.until_shown("One more.");
    assert_eq!(chat.ask(&format!("int({BAR}.value)")), 100);
    chat.press("Latest");
    chat.until(&at_end);

    chat.press("History");
    chat.select("Старое [b]");
    chat.press("Delete");
    chat.press("Really?");
    chat.until("seen.call('Conversations') != null and page.find_child('Conversations', true, false).get_root().get_children().all(func(it): return not '[b]' in it.get_text(0))");
    // A turn can be reverted from a conversation that was stored.
    chat.select("add coins");
    chat.press("Resume");
    chat.until("'9 files reverted' in words.call(page) and seen.call('Reapply') != null");

    let files = walkdir::WalkDir::new(chat.scratch("")).into_iter().flatten();
    let mut small = files.filter(|file| file.metadata().is_ok_and(|file| file.is_file() && file.len() < 1 << 20));
    assert!(!small.any(|file| std::fs::read_to_string(file.path()).is_ok_and(|text| text.contains(KEY))));
}
