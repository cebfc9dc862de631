//! The person's prompt, from ACP's content blocks.

use catalog::{Image, Result, bail};
use serde_json::Value;

use crate::conversation::Prompt;
use crate::models::keys::Keys;

const TEXT_BYTES: usize = 1024 * 1024;
/// Of base64. It is the least that a provider allows.
pub const PICTURE_BYTES: usize = 5 * 1024 * 1024;
const ATTACHMENTS: usize = 20;

pub fn read(blocks: &Value, keys: &Keys) -> Result<Prompt> {
    let Some(blocks) = blocks.as_array() else { bail!(BadRequest, "\"prompt\" is a list of content blocks") };
    let (mut prompt, mut bytes) = (Prompt::default(), 0);
    for block in blocks {
        let text = |place: &str| block.pointer(place).and_then(Value::as_str);
        match (text("/type"), text("/text"), text("/data").or(text("/resource/blob"))) {
            (Some("text"), Some(words), _) => {
                let is_apart = prompt.text.is_empty()
                    || prompt.text.ends_with(char::is_whitespace)
                    || words.starts_with(char::is_whitespace);
                prompt.text += if is_apart { "" } else { "\n" };
                prompt.text += words;
            }
            (Some("image" | "resource"), _, Some(data)) => {
                prompt
                    .pictures
                    .push(picture(text("/mimeType").or(text("/resource/mimeType")).unwrap_or_default(), data)?);
            }
            (Some("resource_link" | "resource"), ..) if text("/uri").or(text("/resource/uri")).is_some() => {
                let mut link = block.clone();
                if let Some(embedded) = text("/resource/text") {
                    bytes += embedded.len();
                    link["resource"]["text"] = keys.redact(embedded).into();
                }
                prompt.links.push(link);
            }
            _ => bail!(BadRequest, "a prompt holds blocks of the types text, image, resource_link and resource"),
        }
    }
    if bytes + prompt.text.len() > TEXT_BYTES || prompt.links.len() + prompt.pictures.len() > ATTACHMENTS {
        bail!(TooLarge, "a prompt holds at most 1 MB of text and {ATTACHMENTS} attachments; name the files instead");
    }
    prompt.text = keys.redact(prompt.text.trim());
    if prompt.text.is_empty() && prompt.links.is_empty() && prompt.pictures.is_empty() {
        bail!(BadRequest, "the prompt is empty");
    }
    Ok(prompt)
}

/// A picture that a provider refuses would spoil every later turn too, so its type is read from its first bytes.
pub fn picture(claimed: &str, base64: &str) -> Result<Image> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    if base64.len() > PICTURE_BYTES {
        bail!(TooLarge, "a picture is at most 3.7 MB; scale it down");
    }
    let mime = match BASE64_STANDARD.decode(base64).unwrap_or_default().as_slice() {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => bail!(BadRequest, "an attachment ({claimed}) is not a PNG, JPEG or WebP picture"),
    };
    Ok(Image { mime: mime.into(), base64: base64.into() })
}
