//! One class of the reference, and how it reads.

use catalog::list_some;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Page {
    pub name: String,
    pub inherits: Option<String>,
    pub brief: String,
    pub description: String,
    pub members: Vec<Member>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Member {
    pub kind: Kind,
    pub name: String,
    pub signature: String,
    pub doc: String,
    /// Those of an enum.
    pub values: Vec<Member>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Constructor,
    Property,
    Method,
    /// A property's getter or setter, which an overview leaves out.
    Accessor,
    Signal,
    Enum,
    Constant,
}

impl Page {
    pub fn overview(&self, bases: &[Self]) -> String {
        let names: Vec<_> = std::iter::once(self).chain(bases).map(|page| page.name.as_str()).collect();
        let mut lines = vec![names.join(" < "), self.brief.clone()];
        // The first paragraph says when to use the class; the rest is asked for as a member.
        lines.extend(self.description.lines().next().map(str::to_owned));
        for (title, kind, separator) in [
            ("Constructors: ", Kind::Constructor, "; "),
            ("Properties: ", Kind::Property, "; "),
            ("Signals: ", Kind::Signal, "; "),
            ("Methods:\n", Kind::Method, "\n"),
            ("Enums:\n", Kind::Enum, "\n"),
            ("Constants: ", Kind::Constant, ", "),
        ] {
            let members: Vec<_> = self.members.iter().filter(|member| member.kind == kind).map(Member::brief).collect();
            if !members.is_empty() {
                lines.push(format!("{title}{}", members.join(separator)));
            }
        }
        lines.push(format!(
            "\"member\" gives one in full; \"member\": \"{}\" gives the class's description.",
            self.name
        ));
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }

    /// All that has this name, in full. The class's own name gives its description.
    pub fn member(&self, name: &str) -> Option<String> {
        let description = (name == self.name).then(|| format!("{name}\n{}", self.description));
        let members = self.all().filter(|member| member.name == name).map(|member| member.in_full(&self.name));
        let found: Vec<_> = description.into_iter().chain(members).collect();
        (!found.is_empty()).then(|| found.join("\n\n"))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all().map(|member| member.name.as_str())
    }

    fn all(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().flat_map(|member| std::iter::once(member).chain(&member.values))
    }
}

impl Member {
    fn brief(&self) -> String {
        const VALUES: usize = 8;
        match self.kind {
            Kind::Enum => format!("{}: {}", self.name, list_some(self.values.iter().map(|value| &value.name), VALUES)),
            Kind::Constant => self.name.clone(),
            _ => self.signature.clone(),
        }
    }

    fn in_full(&self, class: &str) -> String {
        let kind = match self.kind {
            Kind::Constructor => "constructor",
            Kind::Property => "property",
            Kind::Method | Kind::Accessor => "method",
            Kind::Signal => "signal",
            Kind::Enum => "enum",
            Kind::Constant => "constant",
        };
        let values = self.values.iter().map(|value| format!("{}: {}", value.signature, value.doc.replace('\n', " ")));
        let lines = [format!("{class} {kind} {}", self.signature), self.doc.clone()].into_iter().chain(values);
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }
}
