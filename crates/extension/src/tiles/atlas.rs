//! A TileSet's sources, and an atlas's cells by their numbers.

use catalog::{Result, bail, error, list_some};
use godot::classes::{TileSet, TileSetAtlasSource, TileSetScenesCollectionSource, TileSetSource};
use godot::prelude::*;

pub type Atlas = Gd<TileSetAtlasSource>;

pub fn sources<T: Inherits<TileSetSource>>(set: &Gd<TileSet>) -> Vec<(i32, Gd<T>)> {
    let ids = (0..set.get_source_count()).map(|index| set.get_source_id(index));
    ids.filter_map(|id| Some((id, set.get_source(id)?.try_cast().ok()?))).collect()
}

pub fn atlases(set: &Gd<TileSet>) -> Vec<(i32, Atlas)> {
    sources(set)
}

/// Each scene's path, with its source and its id there.
pub fn scenes(set: &Gd<TileSet>) -> Vec<(String, i32, i32)> {
    let mut found = Vec::new();
    for (source, scenes) in sources::<TileSetScenesCollectionSource>(set) {
        for index in 0..scenes.get_scene_tiles_count() {
            let id = scenes.get_scene_tile_id(index);
            found.extend(scenes.get_scene_tile_scene(id).map(|scene| (scene.get_path().into(), source, id)));
        }
    }
    found
}

pub fn tiles(atlas: &Atlas) -> Vec<Vector2i> {
    let mut tiles: Vec<_> = (0..atlas.get_tiles_count()).map(|index| atlas.get_tile_id(index)).collect();
    tiles.sort_by_key(|at| (at.y, at.x));
    tiles
}

/// Nothing for a tile outside the texture.
pub fn number(atlas: &Atlas, at: Vector2i) -> Option<i32> {
    let grid = atlas.get_atlas_grid_size();
    Rect2i::new(Vector2i::ZERO, grid).contains_point(at).then(|| at.y * grid.x + at.x)
}

pub fn coords(atlas: &Atlas, number: i64) -> Result<Vector2i> {
    let grid = atlas.get_atlas_grid_size();
    if !(0..i64::from(grid.x) * i64::from(grid.y)).contains(&number) {
        bail!(
            NotFound,
            "the atlas has cells 0 to {} ({} columns, {} rows), not {number}",
            grid.x * grid.y - 1,
            grid.x,
            grid.y
        );
    }
    Ok(Vector2i::new(number as i32 % grid.x, number as i32 / grid.x))
}

/// The cells of `0-3,8` or `*`, each with its alternative, as in `5/1`. Gaps in a range are left out, unless it has
/// no tile at all.
pub fn select(atlas: &Atlas, text: &str) -> Result<Vec<(Vector2i, i32)>> {
    let misspelt = || error!(BadRequest, "name tiles by their cell numbers, as \"5\", \"0-3,8\", \"5/1\" or \"*\"");
    let whole = |text: &str| text.trim().parse::<u32>().map(i64::from).map_err(|_| misspelt());
    let mut selected = Vec::new();
    for part in text.split(',').map(str::trim) {
        let (range, alternative) = part.split_once('/').unwrap_or((part, "0"));
        let alternative = Some(whole(alternative)?).filter(|id| *id < 4096).ok_or_else(misspelt)? as i32;
        let mut cells = match range.split_once('-').unwrap_or((range, range)) {
            ("*", _) => tiles(atlas),
            (first, last) if whole(first)? > whole(last)? => return Err(misspelt()),
            (first, last) => (whole(first)?..=whole(last)?).map(|it| coords(atlas, it)).collect::<Result<_>>()?,
        };
        if cells.iter().any(|at| atlas.has_tile(*at)) {
            cells.retain(|at| atlas.has_tile(*at));
        }
        selected.extend(cells.into_iter().map(|at| (at, alternative)));
    }
    Ok(selected)
}

/// The text that [`select`] reads, of cell numbers with their alternatives.
pub fn spell(tiles: &[(i32, i32)]) -> Vec<String> {
    let spell = |run: &[(i32, i32)]| {
        let ((first, alternative), (last, _)) = (run[0], run[run.len() - 1]);
        let range = if first == last { first.to_string() } else { format!("{first}-{last}") };
        if alternative == 0 { range } else { format!("{range}/{alternative}") }
    };
    tiles.chunk_by(|a, b| (a.0 + 1, a.1) == *b).map(spell).collect()
}

/// `0-3, 8`
pub fn summary(atlas: &Atlas) -> String {
    let numbers: Vec<_> = tiles(atlas).into_iter().filter_map(|at| Some((number(atlas, at)?, 0))).collect();
    list_some(spell(&numbers), 12)
}
