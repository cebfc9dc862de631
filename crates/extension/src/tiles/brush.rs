//! What a cell is painted with, from its spelling in `paint` and back.

use catalog::value::{self, brief};
use catalog::{Result, bail, error, list_some, suggest};
use godot::classes::{GridMap, TileSet, TileSetAtlasSource, TileSetScenesCollectionSource};
use godot::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{atlas, layers};
use crate::files::load;
use crate::journal::cells::{Board, Tile};

/// The bits of an alternative's id that transform the tile.
const TRANSFORMS: [(&str, i32); 3] = [("flip_h", 1 << 12), ("flip_v", 1 << 13), ("transpose", 1 << 14)];
/// A GridMap's orientations for 0, 90, 180 and 270 degrees about y.
const TURNS: [i32; 4] = [0, 16, 10, 22];

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Brush {
    Plain(Option<Tile>),
    /// Erases, and fits the terrain around.
    Bare,
    /// A set, and an index in it.
    Terrain(i32, i32),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Flat {
    tile: Value,
    source_id: Option<i32>,
    alternative: u16,
    flip_h: bool,
    flip_v: bool,
    transpose: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Solid {
    #[serde(alias = "item")]
    tile: Value,
    turn: i32,
    orientation: Option<u8>,
}

pub fn read(board: &Board, json: &Value) -> Result<Brush> {
    let whole = if json.is_object() { json.clone() } else { json!({"tile": json}) };
    let misspelt = |cause| error!(BadRequest, "{cause}");
    match board {
        _ if json.is_null() => Ok(Brush::Plain(None)),
        Board::Flat(layer) => {
            let set =
                layer.get_tile_set().ok_or_else(|| error!(BadRequest, "it has no tileset; make one with tile_set"))?;
            match whole.get("terrain").filter(|_| whole.as_object().is_some_and(|map| map.len() == 1)) {
                Some(Value::Null) => Ok(Brush::Bare),
                Some(name) => terrain(&set, name.as_str().unwrap_or_default()),
                None => flat(&set, &Flat::deserialize(&whole).map_err(misspelt)?),
            }
        }
        Board::Solid(grid) => solid(grid, &Solid::deserialize(&whole).map_err(misspelt)?),
    }
}

fn terrain(set: &Gd<TileSet>, name: &str) -> Result<Brush> {
    layers::terrain(set, name).map(|(group, index)| Brush::Terrain(group, index))
}

fn flat(set: &Gd<TileSet>, spec: &Flat) -> Result<Brush> {
    let flags = TRANSFORMS.iter().zip([spec.flip_h, spec.flip_v, spec.transpose]).filter(|(_, on)| *on);
    let flags: i32 = flags.map(|((_, bit), _)| bit).sum();
    let number = value::whole_number(&spec.tile);
    let scene = |source, id: i32| Ok(Brush::Plain(Some(Tile { source, coords: [0; 2], alternative: id | flags })));
    match spec.tile.as_str().filter(|_| number.is_none()) {
        Some(path) if path.ends_with("scn") && path.contains('.') => {
            let path = load::existing(path)?;
            let known = atlas::scenes(set).into_iter().find(|(known, ..)| known == path.as_str());
            let (_, source, id) =
                known.ok_or_else(|| error!(NotFound, "{path} is no tile yet; add it to tile_set's \"scenes\""))?;
            return scene(source, id);
        }
        Some(name) => return terrain(set, name),
        None => {}
    }
    let id = spec.source_id.or_else(|| atlas::atlases(set).first().map(|(id, _)| *id)).unwrap_or(0);
    let Some(source) = set.has_source(id).then(|| set.get_source(id)).flatten() else {
        let known = list_some((0..set.get_source_count()).map(|index| set.get_source_id(index)), 12);
        bail!(NotFound, "the tileset has no source {id} among [{known}]; tile_set adds one");
    };
    let atlas = match source.try_cast::<TileSetAtlasSource>() {
        Ok(atlas) => atlas,
        Err(other) => {
            let has = |id: &i32| {
                other.clone().try_cast::<TileSetScenesCollectionSource>().is_ok_and(|it| it.has_scene_tile_id(*id))
            };
            let own = number.and_then(|number| i32::try_from(number).ok()).filter(has);
            return scene(id, own.ok_or_else(|| error!(NotFound, "source {id} has no scene {}", spec.tile))?);
        }
    };
    let at = match (number, <[i32; 2]>::deserialize(&spec.tile)) {
        (Some(number), _) => atlas::coords(&atlas, number)?,
        (_, Ok(coords)) => Vector2i::from_array(coords),
        _ => bail!(BadRequest, "{} is no tile; give a cell's number, [x, y] or a terrain's name", brief(&spec.tile)),
    };
    if !atlas.has_tile(at) {
        bail!(NotFound, "source {id} has no tile {}, only {}", spec.tile, atlas::summary(&atlas));
    }
    let alternative = i32::from(spec.alternative);
    if alternative >= TRANSFORMS[0].1 || !atlas.has_alternative_tile(at, alternative) {
        bail!(NotFound, "tile {} has no alternative {alternative}; tile_set makes one", spec.tile);
    }
    Ok(Brush::Plain(Some(Tile { source: id, coords: at.to_array(), alternative: alternative | flags })))
}

fn solid(grid: &Gd<GridMap>, spec: &Solid) -> Result<Brush> {
    let library =
        grid.get_mesh_library().ok_or_else(|| error!(BadRequest, "it has no library; make one with mesh_library"))?;
    let (ids, name) = (library.get_item_list().to_vec(), spec.tile.as_str().unwrap_or_default());
    let by_name = ids.iter().find(|id| !name.is_empty() && library.get_item_name(**id) == name);
    let Some(&source) =
        by_name.or_else(|| ids.iter().find(|id| Some(i64::from(**id)) == value::whole_number(&spec.tile)))
    else {
        let names: Vec<_> = ids.iter().map(|id| library.get_item_name(*id).to_string()).collect();
        bail!(NotFound, "no item {} among [{}]{}", brief(&spec.tile), list_some(&names, 16), suggest(name, &names));
    };
    if spec.turn % 90 != 0 || spec.orientation.is_some_and(|index| index > 23) {
        bail!(BadRequest, "\"turn\" is a multiple of 90, and \"orientation\" at most 23");
    }
    let alternative = spec.orientation.map_or(TURNS[(spec.turn / 90).rem_euclid(4) as usize], i32::from);
    Ok(Brush::Plain(Some(Tile { source, coords: [0; 2], alternative })))
}

/// The shortest spelling of `tile`.
pub fn write(board: &Board, tile: Tile) -> Value {
    let mut spec = Map::new();
    let mut say = |key: &str, json: Value| spec.insert(key.into(), json);
    match board {
        Board::Flat(layer) => {
            let (set, at) = (layer.get_tile_set().unwrap_or_default(), Vector2i::from_array(tile.coords));
            let (atlases, alternative) = (atlas::atlases(&set), tile.alternative % TRANSFORMS[0].1);
            match atlas::scenes(&set).into_iter().find(|(_, source, id)| (*source, *id) == (tile.source, alternative)) {
                Some((path, ..)) => drop(say("tile", path.into())),
                None => {
                    let number =
                        atlases.iter().find(|(id, _)| *id == tile.source).and_then(|(_, it)| atlas::number(it, at));
                    say("tile", number.map_or(json!(tile.coords), Value::from));
                    atlases
                        .first()
                        .is_none_or(|(id, _)| *id != tile.source)
                        .then(|| say("source_id", tile.source.into()));
                    (alternative != 0).then(|| say("alternative", alternative.into()));
                }
            }
            TRANSFORMS
                .iter()
                .filter(|(_, bit)| tile.alternative & bit != 0)
                .for_each(|(key, _)| drop(say(key, true.into())));
        }
        Board::Solid(grid) => {
            let library = grid.get_mesh_library().filter(|library| library.get_item_list().contains(tile.source));
            let name = library.map(|library| (library.get_item_name(tile.source), library));
            let name =
                name.filter(|(name, library)| !name.is_empty() && library.find_item_by_name(name) == tile.source);
            say("tile", name.map_or(tile.source.into(), |(name, _)| name.to_string().into()));
            match TURNS.iter().position(|index| *index == tile.alternative) {
                Some(0) => None,
                Some(quarters) => say("turn", (quarters * 90).into()),
                None => say("orientation", tile.alternative.into()),
            };
        }
    }
    if spec.len() == 1 { spec["tile"].clone() } else { spec.into() }
}
