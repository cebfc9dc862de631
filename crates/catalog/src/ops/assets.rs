//! Ops that bring in media, and credit it.

use serde::{Deserialize, Serialize};

use crate::Props;

/// Whom an asset is owed to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Credit {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "String::is_empty", alias = "url")]
    pub link: String,
    #[serde(skip_serializing_if = "Vec::is_empty", alias = "source", deserialize_with = "one_or_more")]
    pub sources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty", alias = "author", deserialize_with = "one_or_more")]
    pub authors: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty", alias = "license")]
    pub licence: String,
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let given = serde_json::Value::deserialize(input)?;
    let list = if given.is_string() { vec![given].into() } else { given };
    serde_json::from_value(list).map_err(serde::de::Error::custom)
}

arguments! {
    /// Import a texture, image, font, audio file or model; or change the import options or credit of one.
    ///
    /// The next op can use it. Only real media comes in from outside the project: PNG, JPEG, WebP, SVG, BMP, HDR,
    /// EXR, WAV, Ogg Vorbis, MP3, TTF, OTF, WOFF, glTF, GLB, OBJ and FBX, up to 256 MB. A model brings the files that
    /// it names along. `inspect get` with `path` shows a file's options and credit.
    struct Import {
        /// Where it goes, or is: a file, or a folder that ends in `/`. A name that is taken is refused.
        path: String,
        /// The file to copy, by an absolute path or one in the project. Without it, `path` must exist.
        source: Option<String>,
        /// Import options by their names in the `.import` file, such as `{"mipmaps/generate": true}` or `{"loop": true}`.
        #[serde(default)]
        options: Props,
        /// `title`, `description`, `link`, `sources`, `authors` and `licence`, kept in `res://asset_credits.json`.
        credit: Option<Credit>,
    }

    /// Write a credits page from the credits of imported assets.
    ///
    /// Later imports keep the page current, for as long as nobody edits it by hand.
    struct Credits {
        /// A `.md` file for Markdown, or a `.txt` file that a game can show. Default: `res://CREDITS.md`.
        path: Option<String>,
        /// Needed to replace a page that this op did not write, or that has been edited since.
        expected_hash: Option<String>,
    }
}
