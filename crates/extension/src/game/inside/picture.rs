//! Pictures of the running game.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use catalog::tools::game::Capture;
use catalog::tools::view::Format;
use catalog::{Reply, Result, bail, error, limits};
use godot::classes::image::{Format as Pixels, Interpolation};
use godot::classes::{Image, RenderingServer};
use godot::prelude::*;
use schematic::Picture;

use super::{tell, tick, window};
use crate::engine;
use crate::game::wire::Report;

const USUAL_SIDE: u32 = 768;
const SHEET_SIDE: u32 = 1152;

/// What the game shows now, at most `side` pixels long. Every picture of a game comes from here, and a headless
/// game has none.
fn shown(side: u32) -> Option<Gd<Image>> {
    if engine::is_headless() {
        return None;
    }
    // The main loop draws nothing while the window is minimised or the game stands still.
    RenderingServer::singleton().force_draw_ex().swap_buffers(false).done();
    let mut image = window().get_texture()?.get_image()?;
    if window().is_using_hdr_2d() {
        image.convert(Pixels::RGB8);
        image.linear_to_srgb();
    }
    image.convert(Pixels::RGB8);
    let size = image.get_size().to_vector2();
    let size = (size * (side as f32 / size.x.max(size.y)).min(1.0)).round().to_vector2i().coord_max(Vector2i::ONE);
    image.resize_ex(size.x, size.y).interpolation(Interpolation::TRILINEAR).done();
    Some(image)
}

fn encode(image: &Gd<Image>, format: Option<Format>) -> catalog::Image {
    let (mime, bytes) = match format {
        Some(Format::Png) => ("image/png", image.save_png_to_buffer()),
        _ => ("image/jpeg", image.save_jpg_to_buffer_ex().quality(0.8).done()),
    };
    catalog::Image { mime: mime.into(), base64: BASE64_STANDARD.encode(bytes.as_slice()) }
}

pub fn capture(request: &Capture) -> Result<Reply> {
    let side = request.size.unwrap_or(USUAL_SIDE);
    if !(16..=limits::PICTURE_SIDE).contains(&side) {
        bail!(BadRequest, "\"size\" must be from 16 to {}", limits::PICTURE_SIDE);
    }
    let image = shown(side).ok_or_else(|| {
        error!(
            NoDisplay,
            "the game is headless and has no pixels; where there is a display, run it with \"headless\": false"
        )
    })?;
    let (size, screen) = (image.get_size(), window().get_visible_rect().size);
    let text = format!("{}x{}, of a viewport of {}x{}", size.x, size.y, screen.x, screen.y);
    Ok(Reply { text, images: vec![encode(&image, request.format)] })
}

/// The editor collects them, so that they outlast a crash.
pub fn add_to_sheet(caption: &str) {
    if let Some(image) = shown(USUAL_SIDE) {
        tell(&Report::Frame(format!("tick {} {caption}", tick()), encode(&image, Some(Format::Png)).base64));
    }
}

/// Runs in the editor, on the frames that [`add_to_sheet`] sent.
pub fn contact_sheet(frames: &[(String, String)]) -> Option<catalog::Image> {
    let decode = |(caption, png): &(String, String)| {
        let mut image = Image::new_gd();
        image.load_png_from_buffer(&BASE64_STANDARD.decode(png).ok()?.into());
        image.convert(Pixels::RGBA8);
        let size = image.get_size().to_array().map(|side| side as u32);
        Some((caption.clone(), Picture::from_rgba(size, image.get_data().to_vec())?))
    };
    let pictures = Some(frames.iter().filter_map(decode).collect::<Vec<_>>()).filter(|all| !all.is_empty())?;
    let sheet = schematic::contact_sheet(&pictures, SHEET_SIDE);
    let [width, height] = sheet.size().map(|side| side as i32);
    Some(encode(&Image::create_from_data(width, height, false, Pixels::RGBA8, &sheet.bytes().into())?, None))
}
