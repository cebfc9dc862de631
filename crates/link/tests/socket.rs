use std::time::Duration;

use estragon_link::{Connection, EditorRecord, Home, Server};

fn ask(editor: &EditorRecord, number: u32) -> std::io::Result<u32> {
    let mut connection = Connection::open(editor, Duration::from_secs(5))?;
    connection.send(&number)?;
    connection.receive()
}

#[test]
fn a_server_is_listed_while_it_lives_and_answers_only_its_token() {
    let dir = tempfile::tempdir().unwrap();
    let home = Home::at(dir.path().into()).unwrap();
    let server = Server::start(&home, EditorRecord::default(), |number: u32, _| number + 1).unwrap();

    let [editor] = &home.editors()[..] else { panic!("one editor") };
    assert_eq!(ask(editor, 1).unwrap(), 2);
    assert!(ask(&EditorRecord { token: "guess".into(), ..editor.clone() }, 1).is_err());
    assert_eq!(ask(editor, 2).unwrap(), 3);

    drop(server);
    assert_eq!(home.editors(), []);
    assert!(ask(editor, 1).is_err());
}

#[test]
fn a_file_of_a_newer_format_is_refused_and_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    let project = Home::at(dir.path().into()).unwrap().project(dir.path());
    let record = EditorRecord { pid: 7, ..EditorRecord::default() };
    project.store("thing", &record).unwrap();
    assert_eq!(project.load::<EditorRecord>("thing").unwrap(), record);

    std::fs::write(project.dir().join("thing.json"), r#"{"format": 2}"#).unwrap();
    assert!(project.load::<EditorRecord>("thing").unwrap_err().to_string().contains("newer Estragon"));
}
