//! Whom the project's assets are owed to, and the page that says so.

use std::collections::BTreeMap;

use catalog::ops::Credit;
use catalog::{Result, bail, error};
use serde::{Deserialize, Serialize};

use crate::text::Text;
use crate::{Project, ResPath};

const FORMAT: u32 = 1;
const FILE: &str = "res://asset_credits.json";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credits {
    format: u32,
    /// By the asset's `res://` path, which follows it when it moves.
    pub assets: BTreeMap<String, Credit>,
    /// The pages that were written, each with its hash at that time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pages: BTreeMap<String, String>,
}

impl Credits {
    pub fn file(project: &Project) -> Result<ResPath> {
        project.resolve(FILE)
    }

    pub fn read(project: &Project) -> Result<Self> {
        let Some(bytes) = Self::file(project)?.read_if_exists()? else { return Ok(Self::default()) };
        let json: serde_json::Value = serde_json::from_str(&Text::decode(FILE, &bytes)?.content)
            .map_err(|cause| error!(BadRequest, "{FILE}: {cause}"))?;
        if json["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            bail!(BadRequest, "{FILE} was written by a newer Estragon; update this one");
        }
        serde_json::from_value(json).map_err(|cause| error!(BadRequest, "{FILE}: {cause}"))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let stored = Self { format: FORMAT, ..self.clone() };
        (serde_json::to_string_pretty(&stored).expect("plain data") + "\n").into_bytes()
    }

    /// Markdown for a `.md` file, else plain text. Assets with the same credit share an entry.
    pub fn page(&self, path: &ResPath) -> String {
        let is_markdown = path.extension() == "md";
        let text = |text: &str| {
            let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
            let escape = |c: char| [(is_markdown && "\\`*_[]<>#|&!~".contains(c)).then_some('\\'), Some(c)];
            line.chars().flat_map(escape).flatten().collect::<String>()
        };
        let link = |link: &String| {
            let is_address = (link.starts_with("https://") || link.starts_with("http://"))
                && !link.contains(|c: char| c.is_whitespace() || "<>".contains(c));
            if is_markdown && is_address { format!("<{link}>") } else { text(link) }
        };
        let mut entries: Vec<(&Credit, Vec<&str>)> = Vec::new();
        for (asset, credit) in &self.assets {
            match entries.iter_mut().find(|(known, _)| *known == credit) {
                Some((_, assets)) => assets.push(asset),
                None => entries.push((credit, vec![asset])),
            }
        }
        let (heading, title, bullet) = if is_markdown { ("# ", "## ", "- ") } else { ("", "", "") };
        let mut page = format!("{heading}Credits\n");
        for (credit, assets) in entries {
            let name = Some(credit.title.as_str()).filter(|title| !title.is_empty()).or(assets[0].rsplit('/').next());
            page += &format!("\n{title}{}\n{}", text(name.unwrap_or_default()), if is_markdown { "\n" } else { "" });
            let files = assets.iter().map(|asset| text(asset.trim_start_matches("res://"))).filter(|_| is_markdown);
            let rows = [
                ("", text(&credit.description)),
                ("By: ", credit.authors.iter().map(|author| text(author)).collect::<Vec<_>>().join(", ")),
                ("Licence: ", text(&credit.licence)),
                ("Link: ", link(&credit.link)),
                ("Based on: ", credit.sources.iter().map(link).collect::<Vec<_>>().join(", ")),
                ("Files: ", files.collect::<Vec<_>>().join(", ")),
            ];
            for (label, value) in rows.iter().filter(|(_, value)| !value.is_empty()) {
                page += &format!("{bullet}{label}{value}\n");
            }
        }
        page
    }
}
