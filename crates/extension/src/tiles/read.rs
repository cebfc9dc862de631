//! Cells and tilesets as the ops that would make them.

use std::collections::HashMap;

use catalog::tools::inspect::Get;
use catalog::{Result, count, list_some};
use geometry::lattice;
use godot::classes::{MeshLibrary, TileSet};
use godot::prelude::*;
use serde_json::{Map, Value, json};

use super::tile::Shaper;
use super::{atlas, brush, layers, library, paint};
use crate::engine;
use crate::journal::cells::{Board, Tile};
use crate::scenes::Scene;
use crate::values::kind::{Kind, type_name};
use crate::values::{Writer, properties};

/// A longer tileset comes after the cells, so that it cannot push them out of the reply.
const LONGEST_LEADING: usize = 3000;

/// The resource itself, or the one that a node keeps in its scene.
fn inline<T: Inherits<Resource> + Inherits<Object>>(object: &Gd<Object>, property: &str) -> Option<Gd<T>> {
    match Board::of(object) {
        Some(_) => engine::object::<T>(&object.get(property)).filter(|it| it.upcast_ref::<Resource>().is_built_in()),
        None => object.clone().try_cast().ok(),
    }
}

/// Whether [`ops`] tells what this property holds.
pub fn covers(object: &Gd<Object>, property: &str) -> bool {
    match property {
        _ if object.is_class("TileSet") || object.is_class("MeshLibrary") => {
            !property.starts_with("metadata/") && property != "script"
        }
        "tile_set" => inline::<TileSet>(object, property).is_some(),
        "mesh_library" => inline::<MeshLibrary>(object, property).is_some(),
        _ => Board::of(object).is_some_and(|board| board.storage().1 == property),
    }
}

/// `scene` is given if `object` is a node.
pub fn ops(object: &Gd<Object>, scene: Option<&Scene>, request: &Get) -> Result<Vec<String>> {
    let (key, place) = match scene {
        Some(scene) => ("node", scene.path_of(&object.clone().cast())),
        None => ("path", object.get("resource_path").to_string()),
    };
    let cells =
        Board::of(object).map(|board| cells(&board, &place, request.rect.as_deref())).transpose()?.unwrap_or_default();
    if request.rect.is_some() {
        return Ok(cells);
    }
    let mut palette = inline(object, "tile_set")
        .map(|set| tile_set(&set, &json!({"op": "tile_set", key: place})))
        .unwrap_or_default();
    palette.extend(
        inline(object, "mesh_library").map(|it| format!("items: {}", list_some(library::items(&it), usize::MAX))),
    );
    Ok(if palette.concat().len() <= LONGEST_LEADING { [palette, cells] } else { [cells, palette] }.concat())
}

fn cells(board: &Board, node: &str, rect: Option<&[i16]>) -> Result<Vec<String>> {
    let mut used = board.used();
    let Some(extent) = paint::extent(board) else { return Ok(vec!["no cells".into()]) };
    let hint = if rect.is_none() && used.len() > 2000 { "; \"rect\" reads a part" } else { "" };
    let mut lines = vec![format!("{} in {extent}{hint}", count(used.len(), "cell"))];
    if let Some((first, size)) = rect.map(|rect| paint::rect(board, rect)).transpose()? {
        used.retain(|cell| (0..3).all(|axis| (0..size[axis]).contains(&(cell[axis] - first[axis]))));
    }
    let tiles: Vec<_> = used.into_iter().filter_map(|cell| Some((cell, board.get(cell)?))).collect();
    let mut uses = HashMap::<Tile, usize>::new();
    tiles.iter().for_each(|(_, tile)| *uses.entry(*tile).or_default() += 1);
    let mut by_use: Vec<_> = uses.into_iter().collect();
    by_use.sort_by_key(|(tile, uses)| (std::cmp::Reverse(*uses), *tile));
    let legend: Vec<_> = by_use
        .into_iter()
        .zip(lattice::symbols())
        .map(|((tile, _), symbol)| (tile, symbol, brush::write(board, tile)))
        .collect();
    let symbols: HashMap<_, _> = legend.iter().map(|(tile, symbol, _)| (*tile, *symbol)).collect();
    for (at, rows) in lattice::maps(&tiles.iter().map(|(cell, tile)| (*cell, symbols[tile])).collect::<Vec<_>>()) {
        let drawn: std::collections::HashSet<_> = rows.iter().flat_map(|row| row.chars()).collect();
        let own = legend.iter().filter(|(_, symbol, _)| drawn.contains(symbol));
        let legend: Map<_, _> = own.map(|(_, symbol, json)| (symbol.to_string(), json.clone())).collect();
        let head = json!({"op": "paint", "node": node, "at": paint::spell(board, at), "legend": legend}).to_string();
        lines.push(format!("{},\"map\":[\n\"{}\"]}}", &head[..head.len() - 1], rows.join("\",\n\"")));
    }
    Ok(lines)
}

/// An op for each source, the first with what they share.
fn tile_set(set: &Gd<TileSet>, start: &Value) -> Vec<String> {
    let mut first = start.clone();
    let is_told = |name: &str| {
        ["sources/", "terrain_set_", "custom_data_layer_", "pattern_", "tile_proxies/", "metadata/", "script"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let props = properties::changed(&set.clone().upcast(), |it| it.is_stored() && !is_told(&it.name));
    let mut props: Map<_, _> =
        props.iter().map(|(it, value)| (it.name.clone(), Writer::default().write(value, &it.kind))).collect();
    props.insert("tile_size".into(), json!(set.get_tile_size().to_array()));
    let terrains = layers::terrains(set).into_iter().map(|(name, group, index)| {
        let color = Writer::default().write(&set.get_terrain_color(group, index).to_variant(), &Kind::of_type(VariantType::COLOR));
        (name, json!({"set": group, "match": layers::MATCHES[set.get_terrain_set_mode(group).ord() as usize], "color": color}))
    });
    let data = (0..set.get_custom_data_layers_count()).map(|index| {
        (set.get_custom_data_layer_name(index).to_string(), type_name(set.get_custom_data_layer_type(index)).into())
    });
    for (key, map) in [("props", props), ("terrains", terrains.collect()), ("data", data.collect())] {
        if !map.is_empty() {
            first[key] = map.into();
        }
    }
    let mut ops = Vec::new();
    for (id, atlas) in atlas::atlases(set) {
        let mut op = if ops.is_empty() { first.clone() } else { start.clone() };
        op["source_id"] = id.into();
        if let Some(texture) = atlas.get_texture().map(|it| it.get_path()).filter(|path| !path.is_empty()) {
            op["texture"] = texture.to_string().into();
        }
        for (key, pair) in [
            ("cell", atlas.get_texture_region_size()),
            ("margin", atlas.get_margins()),
            ("separation", atlas.get_separation()),
        ] {
            if pair != Vector2i::ZERO {
                op[key] = json!(pair.to_array());
            }
        }
        let shaper = Shaper::new(set.clone(), atlas.clone());
        let mut alike: Vec<(_, Vec<_>)> = Vec::new();
        for (at, number) in atlas::tiles(&atlas).into_iter().filter_map(|at| Some((at, atlas::number(&atlas, at)?))) {
            for alternative in
                (0..atlas.get_alternative_tiles_count(at)).map(|index| atlas.get_alternative_tile_id(at, index))
            {
                let spec = shaper.describe(at, alternative);
                match alike.iter_mut().find(|(known, _)| *known == spec) {
                    Some((_, tiles)) => tiles.push((number, alternative)),
                    None => alike.push((spec, vec![(number, alternative)])),
                }
            }
        }
        op["tiles"] =
            alike.into_iter().map(|(spec, tiles)| (atlas::spell(&tiles).join(","), Value::from(spec))).collect();
        ops.push(op);
    }
    if ops.is_empty() {
        ops.push(first);
    }
    for scenes in atlas::scenes(set).chunk_by(|a, b| a.1 == b.1) {
        let mut op = start.clone();
        op["source_id"] = scenes[0].1.into();
        op["scenes"] = scenes.iter().map(|(path, ..)| path.as_str()).collect();
        ops.push(op);
    }
    ops.iter().map(Value::to_string).collect()
}
