//! Media files from outside the project. Nothing else may come in, since whatever does can then be read.

use std::path::{Component, Path};

use catalog::{Error, Result, bail, error};

const LARGEST: u64 = 256 * 1024 * 1024;

/// A file's content, and those of the files that it names, by their paths from its folder.
#[derive(Debug)]
pub struct Media {
    pub bytes: Vec<u8>,
    pub parts: Vec<(String, Vec<u8>)>,
}

impl Media {
    pub fn read(file: &Path) -> Result<Self> {
        let bytes = read_checked(file, false)?;
        let mut names = named_in(file, &bytes);
        let mut parts: Vec<(String, Vec<u8>)> = Vec::new();
        while let Some(name) = names.pop() {
            if parts.iter().any(|(known, _)| *known == name) {
                continue;
            }
            if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
                bail!(
                    BadRequest,
                    "{} names {name}, which is outside its own folder; export it as one .glb file",
                    file.display()
                );
            }
            let part = file.with_file_name(&name);
            let bytes =
                read_checked(&part, true).map_err(|error| error.at(format!("a file that {} names", file.display())))?;
            names.extend(named_in(&part, &bytes));
            parts.push((name, bytes));
        }
        Ok(Self { bytes, parts })
    }
}

fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read_checked(file: &Path, is_part: bool) -> Result<Vec<u8>> {
    let io = |cause| Error::io(file.display(), &cause);
    let (real, kind) = (dunce::canonicalize(file).map_err(io)?, extension(file));
    let metadata = real.metadata().map_err(io)?;
    let refused = || {
        error!(
            Forbidden,
            "{} is not a texture, font, audio file or model of a kind that can be imported",
            file.display()
        )
    };
    // A link's own name says nothing of what it leads to.
    if !metadata.is_file() || extension(&real) != kind {
        return Err(refused());
    }
    if metadata.len() > LARGEST {
        bail!(
            TooLarge,
            "{} is larger than {} MB; copy it into the project by other means",
            file.display(),
            LARGEST >> 20
        );
    }
    let bytes = std::fs::read(&real).map_err(io)?;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(64 * 1024)]);
    let has_line = |keyword: &str| start.lines().any(|line| line.trim_start().starts_with(keyword));
    let is_genuine = match kind.as_str() {
        "png" => infer::image::is_png(&bytes),
        "jpg" | "jpeg" => infer::image::is_jpeg(&bytes),
        "webp" => infer::image::is_webp(&bytes),
        "bmp" => infer::image::is_bmp(&bytes),
        "wav" => infer::audio::is_wav(&bytes),
        "ogg" => infer::audio::is_ogg(&bytes),
        "mp3" => infer::audio::is_mp3(&bytes) || matches!(bytes[..], [0xff, second, ..] if second >= 0xe0),
        "ttf" | "otf" | "woff" | "woff2" => infer::is_font(&bytes),
        "hdr" => bytes.starts_with(b"#?R"),
        "exr" => bytes.starts_with(&[0x76, 0x2f, 0x31, 0x01]),
        "glb" => bytes.starts_with(b"glTF"),
        "fbx" => bytes.starts_with(b"Kaydara FBX") || has_line("FBXHeaderExtension"),
        "svg" => start.contains("<svg"),
        "gltf" => gltf(&bytes).is_some_and(|json| json["asset"]["version"].is_string()),
        "obj" => has_line("v "),
        "mtl" => is_part && has_line("newmtl "),
        "bin" => is_part,
        _ => false,
    };
    if is_genuine { Ok(bytes) } else { Err(refused()) }
}

fn gltf(bytes: &[u8]) -> Option<serde_json::Value> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).ok()
}

/// The buffers, materials and textures that a model keeps in other files.
fn named_in(file: &Path, bytes: &[u8]) -> Vec<String> {
    match extension(file).as_str() {
        "gltf" => {
            let json = gltf(bytes).unwrap_or_default();
            let entries =
                ["buffers", "images"].into_iter().flat_map(|list| json[list].as_array().into_iter().flatten());
            let uris = entries.filter_map(|entry| entry["uri"].as_str()).filter(|uri| !uri.starts_with("data:"));
            uris.map(|uri| percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned()).collect()
        }
        "obj" | "mtl" => {
            let text = String::from_utf8_lossy(bytes);
            let statements = text.lines().filter_map(|line| line.trim().split_once(' '));
            let naming = statements.filter(|(keyword, _)| *keyword == "mtllib" || keyword.starts_with("map_"));
            // Godot imports a model without the materials that are missing.
            naming
                .map(|(_, name)| name.trim().replace('\\', "/"))
                .filter(|name| file.with_file_name(name).is_file())
                .collect()
        }
        _ => Vec::new(),
    }
}
