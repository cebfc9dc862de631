//! Calls as clients really send them.

use estragon_catalog::ops::Op;
use estragon_catalog::tools::inspect::Inspect;
use estragon_catalog::{Action, Call};
use serde_json::{Value, json};

fn error(tool: &str, arguments: Value) -> String {
    Call::decode(tool, &arguments).unwrap_err().to_string()
}

#[test]
fn keys_that_clients_add_are_let_through() {
    let arguments = json!({"action": "tree", "task_progress": "- [x] look", "wait_for_previous": true,
        "props": [], "name": "", "node": null, "depth": "2"});
    let Action::Inspect(Inspect::Tree(tree)) = Call::decode("inspect", &arguments).unwrap().action else { panic!() };
    assert_eq!((tree.depth, tree.node), (Some(2), None));
}

#[test]
fn free_form_fields_may_be_json_text() {
    let ops = json!([{"op": "add", "type": "Node", "props": r#"{"a": 1}"#, "children": r#"[{"type": "Timer"}]"#}]);
    let Action::Edit(edit) = Call::decode("edit", &json!({"ops": ops.to_string()})).unwrap().action else { panic!() };
    let Op::Add(add) = &edit.ops[0] else { panic!() };
    assert_eq!((&add.props["a"], add.children[0].r#type.as_deref()), (&json!(1), Some("Timer")));
}

#[test]
fn errors_name_the_op_the_cause_and_the_fix() {
    assert_eq!(
        error(
            "edit",
            json!({"ops": [{"op": "remove", "node": "A"}, {"op": "set", "node": "A", "properties": {"a": 1}}]})
        ),
        r#"bad_request: op 2: no argument "properties" (set takes: node, props, groups, ungroup)"#
    );
    assert_eq!(
        error("edit", json!({"ops": [{"op": "remove"}]})),
        r#"bad_request: op 1: remove needs "node": The node's path."#
    );
    assert_eq!(error("inspect", json!({"action": "tre"})), r#"bad_request: no action "tre"; did you mean "tree"?"#);
    assert!(error("edit", json!({"ops": [{"op": "setting", "name": "a/b"}]})).contains(r#"needs "value""#));
    assert!(error("edit", json!({"ops": vec![json!({}); 50_001]})).starts_with("too_large"));
}
