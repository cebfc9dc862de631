//! `view asset`: a texture enlarged with its cells numbered, or a model from all sides.

use catalog::tools::view::{Asset, Capture, Format};
use catalog::{Reply, Result, bail, count, error, limits, list_some};
use geometry::cells::Grid;
use godot::classes::image::Interpolation;
use godot::classes::{SpriteFrames, Texture2D, TileSet, TileSetAtlasSource};
use godot::prelude::*;
use schematic::Picture;

use super::marks::{self, Marks};
use super::{DEFAULT_SIDE, reply, turntable};
use crate::files::load;
use crate::sprites::frames;
use crate::sprites::pixels::{self, Last};
use crate::sprites::sheet::{self, Bitmap, Layout};

const MOST_CELLS: usize = 16_384;
const MOST_FRAMES: usize = 64;
/// Pixels across a cell that leave room for its number and still show it.
const ROOMY_CELL: f32 = 56.0;

type Cell = (String, Rect2);

pub async fn asset(request: &Asset) -> Result<Reply> {
    super::check_size(request.size)?;
    let resource = load::resource(&request.path)?;
    pixels::remember(Last::Unusable);
    if let Ok(texture) = resource.clone().try_cast::<Texture2D>() {
        let (bitmap, layout) = (
            Bitmap::of(&texture)?,
            Layout { cell: request.cell, grid: request.grid, margin: request.margin, separation: request.separation },
        );
        // Numbers would hide what is being measured.
        let is_measured = request.rulers || !request.points.is_empty() || !request.polygon.is_empty();
        let grid = (layout.is_given() || !is_measured).then(|| layout.on(&texture)).transpose()?.flatten();
        let (cells, said) =
            grid.map(|grid| numbered(&grid, &bitmap, request, layout.is_given())).transpose()?.unwrap_or_else(|| {
                let used = bitmap.image.get_used_rect();
                (
                    Vec::new(),
                    format!(
                        "one picture, opaque within [{},{},{},{}]",
                        used.position.x, used.position.y, used.size.x, used.size.y
                    ),
                )
            });
        return enlarged(&texture, &bitmap, &cells, &said, request);
    }
    if let Ok(tiles) = resource.clone().try_cast::<TileSet>() {
        return atlas(&tiles, request);
    }
    if let Ok(frames) = resource.clone().try_cast::<SpriteFrames>() {
        return all_frames(&frames, request);
    }
    match turntable::Subject::of(&resource)? {
        Some(subject) => turntable::show(subject, request).await,
        None => {
            let whole = serde_json::json!({"scene": request.path, "nodes": ["."], "size": request.size});
            let whole: Capture = serde_json::from_value(whole).map_err(|cause| error!(Internal, "{cause}"))?;
            super::capture(&Capture { format: request.format, ..whole }).await
        }
    }
}

fn numbered(grid: &Grid, bitmap: &Bitmap, request: &Asset, is_given: bool) -> Result<(Vec<Cell>, String)> {
    if grid.amount() > MOST_CELLS {
        bail!(TooLarge, "{} makes more than {MOST_CELLS} cells; give a larger \"cell\"", sheet::describe(grid));
    }
    let (blank, used): (Vec<_>, Vec<_>) =
        (0..grid.amount()).partition(|number| grid.is_blank(bitmap.pixels(), *number));
    let cell = |number: usize| {
        let [x, y, width, height] = grid.rect(number).map(|side| side as f32);
        let name = if request.coords {
            format!("{},{}", number % grid.counts[0], number / grid.counts[0])
        } else {
            number.to_string()
        };
        (name, Rect2::from_components(x, y, width, height))
    };
    let runs = frames::runs(&blank)
        .as_array()
        .into_iter()
        .flatten()
        .map(|run| run.to_string().replace('"', ""))
        .collect::<Vec<_>>();
    let blank = if runs.is_empty() { String::new() } else { format!("; empty: {}", list_some(runs, 24)) };
    Ok((
        used.into_iter().map(cell).collect(),
        format!("{}{}{blank}", if is_given { "" } else { "detected " }, sheet::describe(grid)),
    ))
}

fn atlas(tiles: &Gd<TileSet>, request: &Asset) -> Result<Reply> {
    let source = |index: i32| {
        let id = tiles.get_source_id(index);
        let source = tiles.get_source(id)?.try_cast::<TileSetAtlasSource>().ok()?;
        Some((id, source.get_texture()?, source))
    };
    let all: Vec<_> = (0..tiles.get_source_count()).filter_map(source).collect();
    let ids = list_some(all.iter().map(|(id, ..)| id), 24);
    let Some((id, texture, source)) = all.iter().find(|(id, ..)| request.source.is_none_or(|asked| asked == *id))
    else {
        bail!(NotFound, "{} has no such atlas with a texture; its \"source\" ids: [{ids}]", request.path)
    };
    let cell =
        |coords: Vector2i| (format!("{},{}", coords.x, coords.y), source.get_tile_texture_region(coords).to_rect2());
    let cells: Vec<_> = (0..source.get_tiles_count()).map(|index| cell(source.get_tile_id(index))).collect();
    let said =
        format!("source {id} of [{ids}] in {}, {} by atlas coordinates", request.path, count(cells.len(), "tile"));
    enlarged(texture, &Bitmap::of(texture)?, &cells, &said, request)
}

/// At `zoom`, with hard edges, on a chequerboard.
fn scaled(bitmap: &Bitmap, zoom: f32) -> Result<Picture> {
    let mut image = bitmap.image.duplicate_resource();
    let size = (image.get_size().to_vector2() * zoom).round().coord_max(Vector2::ONE).to_vector2i();
    image
        .resize_ex(size.x, size.y)
        .interpolation(if zoom < 1.0 { Interpolation::TRILINEAR } else { Interpolation::NEAREST })
        .done();
    image.clear_mipmaps();
    Picture::over_chequers(size.to_array().map(|side| side as u32), image.get_data().to_vec())
        .ok_or_else(|| error!(Internal, "Godot could not resize the picture"))
}

/// A whole number where it enlarges, so that all pixels are alike.
fn zoom_to(room: Vector2, size: Vector2) -> f32 {
    let zoom = (room.x / size.x).min(room.y / size.y);
    if zoom > 1.0 { zoom.floor() } else { zoom }
}

fn enlarged(texture: &Gd<Texture2D>, bitmap: &Bitmap, cells: &[Cell], said: &str, request: &Asset) -> Result<Reply> {
    let whole = bitmap.image.get_size();
    let asked = request.rect.map_or(Rect2i::new(Vector2i::ZERO, whole), |[x, y, width, height]| {
        let [x, y, width, height] = [x, y, width, height].map(|number| number.clamp(-1e6, 1e6) as i32);
        Rect2i::from_components(x, y, width, height)
    });
    let (part, rect) = bitmap
        .within(asked)
        .ok_or_else(|| error!(BadRequest, "\"rect\" holds nothing of the {}x{} pixels", whole.x, whole.y))?;
    let size = rect.size.to_vector2();
    let for_cells =
        cells.first().map_or(0.0, |(_, cell)| (ROOMY_CELL / cell.size.x.min(cell.size.y)).ceil() * size.x.max(size.y));
    let side = for_cells.clamp(DEFAULT_SIDE, limits::PICTURE_SIDE as f32);
    let zoom = zoom_to(
        request.size.map_or(Vector2::splat(side), |[width, height]| Vector2::new(width as f32, height as f32)),
        size,
    );
    let to_picture = Transform2D::IDENTITY.translated(-rect.position.to_vector2()).scaled(Vector2::splat(zoom));
    let mut picture = scaled(&part, zoom)?;

    let shown = cells.iter().filter(|(_, cell)| cell.intersects_exclude_borders(rect.to_rect2()));
    let placed = |(name, cell): &Cell| {
        let Rect2 { position, size } = to_picture * *cell;
        (name.clone(), [position.x, position.y, size.x, size.y])
    };
    let shown: Vec<_> = shown.map(placed).collect();
    let is_crowded = schematic::cells::draw(&mut picture, &shown) < shown.len() && request.rect.is_none();
    let listed = |points: &[[f32; 2]]| points.iter().copied().map(Vector2::from_array).collect();
    let rulers = request.rulers.then_some(1.0);
    let marks = Marks {
        name: "texture pixels".into(),
        to_picture,
        rulers,
        points: listed(&request.points),
        polygon: listed(&request.polygon),
    };
    let marked = marks.draw(&mut picture)?;
    let path = if texture.is_built_in() { request.path.clone() } else { texture.get_path().into() };
    let from = if rect.position == Vector2i::ZERO {
        String::new()
    } else {
        format!(" from [{},{}]", rect.position.x, rect.position.y)
    };
    let crowded =
        if is_crowded { "; not every cell has room for its name, and \"rect\" shows a part larger" } else { "" };
    let text = format!(
        "{path}, {}x{}, shown x{}{from}; {said}{crowded}{marked}",
        whole.x,
        whole.y,
        (zoom * 1000.0).round() / 1000.0
    );
    pixels::remember(Last::Texture { path, to_texture: to_picture.affine_inverse() });
    // Enlarged pixels are smaller as PNG, and JPEG would blur them.
    Ok(reply(text, &marks::to_image(&picture)?, request.format.or((zoom >= 3.0).then_some(Format::Png))))
}

fn all_frames(all: &Gd<SpriteFrames>, request: &Asset) -> Result<Reply> {
    let names = frames::names(all);
    let listed = names.iter().flat_map(|name| (0..all.get_frame_count(name)).map(move |index| (name, index)));
    let textures: Vec<_> = listed
        .filter_map(|(name, index)| Some((format!("{name} {index}"), all.get_frame_texture(name, index)?)))
        .collect();
    let shown = &textures[..textures.len().min(MOST_FRAMES)];
    let largest = shown.iter().map(|(_, texture)| texture.get_size()).reduce(Vector2::coord_max);
    let largest = largest.ok_or_else(|| error!(NotFound, "{} has no frames", request.path))?;
    let side = request.size.map_or(1200, |[width, height]| width.max(height));
    let cell = schematic::sheet_cell(shown.len(), [192; 2], side);
    let zoom = zoom_to(Vector2::splat(cell[0] as f32), largest);
    let picture = |(caption, texture): &(String, Gd<Texture2D>)| {
        let (mut ground, frame) = (Picture::new(cell, schematic::colors::PAPER), scaled(&Bitmap::of(texture)?, zoom)?);
        ground.paste(&frame, [0, 0]);
        Ok((caption.clone(), ground))
    };
    let sheet = schematic::contact_sheet(&shown.iter().map(picture).collect::<Result<Vec<_>>>()?, side);
    let text = format!(
        "{}: {} of {}, of {}",
        request.path,
        shown.len(),
        count(textures.len(), "frame"),
        list_some(&names, 24)
    );
    Ok(reply(text, &marks::to_image(&sheet)?, request.format))
}
