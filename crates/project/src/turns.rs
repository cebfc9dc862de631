//! What each turn of the chat changed, kept outside the project so that it can be reverted at any later time.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::hash;

/// A file as the person sees it. Contents are checkpoints, by their hashes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Nothing if there is no file.
    pub disk: Option<String>,
    /// A scene or resource as text, where the editor holds changes that the file lacks.
    pub unsaved: Option<String>,
    /// The [`fingerprint`] of a scene or resource, as the editor holds it or else as the file has it.
    pub fingerprint: Option<String>,
    /// Its `uid` and `import` files, by their extensions.
    pub companions: BTreeMap<String, String>,
}

impl Version {
    /// Whether both show the same, saved or not.
    pub fn looks_like(&self, other: &Self) -> bool {
        let is_same_file = self.unsaved.is_none() && other.unsaved.is_none() && self.disk == other.disk;
        is_same_file || (self.fingerprint.is_some() && self.fingerprint == other.fingerprint)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Changed {
    pub before: Version,
    pub after: Version,
    /// Someone else changed it between two of the turn's calls, so `before` lacks their work.
    pub is_shared: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// By their `res://` paths.
    pub files: BTreeMap<String, Changed>,
    /// From where to where, in order.
    pub moves: Vec<(String, String)>,
    pub is_reverted: bool,
}

impl Turn {
    /// Its name in the project's store.
    pub fn name(task: &str) -> String {
        format!("turns/{}", hash(task.as_bytes()))
    }

    /// Adds what one call did to a file.
    pub fn record(&mut self, path: &str, before: Version, after: Version) {
        match self.files.get_mut(path) {
            Some(known) => {
                known.is_shared |= !known.after.looks_like(&before);
                known.after = after;
            }
            None => drop(self.files.insert(path.into(), Changed { before, after, is_shared: false })),
        }
    }
}

/// A hash of a text scene or resource without the ids that Godot makes up each time that it writes one, and by
/// which it orders the files that it refers to.
pub fn fingerprint(text: &str) -> String {
    static IDS: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r#"^\[ext_resource .* path="(?<path>.*)" id="(?<external>[^"]*)"\]\n"#,
            r#"^(?<head>\[sub_resource type="[^"]*") id="(?<internal>[^"]*)"\]$"#,
            r#"(?<kind>Ext|Sub)Resource\("(?<used>[^"]*)"\)"#,
            r"^(?<node>\[node .*?) unique_id=\d+",
        ];
        Regex::new(&format!("(?m){}", forms.join("|"))).expect("valid")
    });
    let mut names = HashMap::<String, String>::new();
    let body = text.split_once('\n').map_or("", |(_, body)| body);
    let plain = IDS.replace_all(body, |found: &Captures| {
        let part = |name: &str| found.name(name).map(|part| part.as_str().to_owned());
        // Older files number both kinds from 1.
        if let Some(id) =
            part("external").map(|id| format!("Ext {id}")).or(part("internal").map(|id| format!("Sub {id}")))
        {
            names.insert(id, part("path").unwrap_or_else(|| names.len().to_string()));
        }
        let used = part("kind").zip(part("used")).map(|(kind, id)| format!("{kind} {id}"));
        let used = used.map(|id| format!("Resource({})", names.get(&id).unwrap_or(&id)));
        used.or_else(|| part("head")).or_else(|| part("node")).unwrap_or_default()
    });
    hash(plain.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_ignores_made_up_ids_and_nothing_else() {
        let scene = |id: &str, x: u8| {
            fingerprint(&format!(
                "[gd_scene format=3 uid=\"uid://{id}\"]\n\n[ext_resource type=\"Script\" uid=\"uid://{id}\" path=\"res://a.gd\" id=\"1_{id}\"]\n\n\
                 [sub_resource type=\"Curve\" id=\"Curve_{id}\"]\n\n[node name=\"A\" type=\"Node\" unique_id={id}]\n\
                 script = ExtResource(\"1_{id}\")\ncurve = SubResource(\"Curve_{id}\")\nx = {x}\n"
            ))
        };
        assert_eq!(scene("11", 1), scene("22", 1));
        assert_ne!(scene("11", 1), scene("11", 2));

        let using = |first: &str, second: &str, used: u8| {
            let line =
                |name: &str, id: u8| format!("[ext_resource type=\"Script\" path=\"res://{name}\" id=\"{id}\"]\n");
            fingerprint(&format!(
                "\n{}{}[sub_resource type=\"Curve\" id=\"1\"]\nscript = ExtResource(\"{used}\")",
                line(first, 1),
                line(second, 2)
            ))
        };
        assert_eq!(using("a", "b", 1), using("b", "a", 2));
        assert_ne!(using("a", "b", 1), using("a", "b", 2));
    }

    #[test]
    fn a_change_between_two_calls_is_someone_elses() {
        let [a, b, c] = ["a", "b", "c"].map(|hash| Version { disk: Some(hash.into()), ..Version::default() });
        let mut turn = Turn::default();
        turn.record("f", a.clone(), b.clone());
        turn.record("f", b.clone(), c.clone());
        assert!(!turn.files["f"].is_shared && turn.files["f"].before == a);
        turn.record("f", b, c);
        assert!(turn.files["f"].is_shared);
    }
}
