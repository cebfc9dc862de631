//! What a TileSet declares for all its tiles: terrains, custom data, and physics, navigation and occlusion layers.

use catalog::{Result, bail, error, list_some, suggest};
use godot::classes::tile_set::CellNeighbor;
use godot::classes::{TileData, TileSet};
use godot::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::set::Edited;
use crate::values::Reader;
use crate::values::kind::{Kind, type_name};

/// In the order of `TileSet.TerrainMode`.
pub const MATCHES: [&str; 3] = ["corners_and_sides", "corners", "sides"];

/// In the order of `TileSet.CellNeighbor`, which has a side and a corner for each.
const DIRECTIONS: [(&str, [i32; 2]); 8] = [
    ("right", [1, 0]),
    ("bottom_right", [1, 1]),
    ("bottom", [0, 1]),
    ("bottom_left", [-1, 1]),
    ("left", [-1, 0]),
    ("top_left", [-1, -1]),
    ("top", [0, -1]),
    ("top_right", [1, -1]),
];

const MOST_LAYERS: u64 = 32;

/// The neighbours that a tile's terrain set matches, each with its name and its step on a square grid.
pub fn neighbours(data: &Gd<TileData>) -> Vec<(CellNeighbor, &'static str, [i32; 2])> {
    let all = (0..16).map(|ord| (CellNeighbor::from_ord(ord), DIRECTIONS[ord as usize / 2]));
    let valid = all.filter(|(bit, _)| data.get_terrain_set() >= 0 && data.is_valid_terrain_peering_bit(*bit));
    valid.map(|(bit, (name, step))| (bit, name, step)).collect()
}

/// Each one's name, set and index. One that has no name of its own is called by its numbers.
pub fn terrains(set: &Gd<TileSet>) -> Vec<(String, i32, i32)> {
    let mut found: Vec<(String, i32, i32)> = Vec::new();
    for group in 0..set.get_terrain_sets_count() {
        for index in 0..set.get_terrains_count(group) {
            let name = set.get_terrain_name(group, index).to_string();
            let is_taken = name.is_empty() || found.iter().any(|(known, ..)| *known == name);
            found.push((if is_taken { format!("{name}@{group}/{index}") } else { name }, group, index));
        }
    }
    found
}

pub fn terrain(set: &Gd<TileSet>, name: &str) -> Result<(i32, i32)> {
    let known = terrains(set);
    let names = || known.iter().map(|(name, ..)| name);
    known.iter().find(|(own, ..)| own == name).map(|(_, group, index)| (*group, *index)).ok_or_else(|| {
        error!(
            NotFound,
            "no terrain \"{name}\" among [{}], which tile_set's \"terrains\" makes{}",
            list_some(names(), 12),
            suggest(name, names())
        )
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terrain {
    #[serde(default)]
    pub blocks: Vec<[u16; 4]>,
    r#match: Option<String>,
    set: Option<u8>,
    color: Option<Value>,
}

impl Terrain {
    pub fn read(json: &Value) -> Result<Self> {
        Self::deserialize(json).map_err(|cause| error!(BadRequest, "{cause}"))
    }
}

/// Adds layers of a `kind`, such as `physics`, until there is one with this `index`.
pub fn require(edited: &mut Edited, kind: &str, index: u64) -> Result<()> {
    let (amount, add, remove) = match kind {
        "physics" => ("get_physics_layers_count", "add_physics_layer", "remove_physics_layer"),
        "navigation" => ("get_navigation_layers_count", "add_navigation_layer", "remove_navigation_layer"),
        "occlusion" => ("get_occlusion_layers_count", "add_occlusion_layer", "remove_occlusion_layer"),
        "terrain" => ("get_terrain_sets_count", "add_terrain_set", "remove_terrain_set"),
        _ => return Ok(()),
    };
    if index >= MOST_LAYERS {
        bail!(TooLarge, "{kind} layers are numbered from 0 to {}", MOST_LAYERS - 1);
    }
    for next in edited.resource.call(amount, &[]).to::<i64>()..=index as i64 {
        edited.assigner.journal.call(&edited.resource, (add, &[]), (remove, &[next.to_variant()]));
    }
    Ok(())
}

fn put(edited: &mut Edited, name: String, value: impl ToGodot) {
    edited.assigner.journal.set(&edited.resource.clone().upcast(), &name.as_str().into(), &value.to_variant());
}

pub fn declare_terrain(edited: &mut Edited, name: &str, spec: &Terrain) -> Result<()> {
    let set = edited.resource.clone();
    let known = terrain(&set, name).ok();
    let group = spec.set.map(i32::from).or(known.map(|(group, _)| group)).unwrap_or(0);
    if name.trim().is_empty() || name.parse::<i64>().is_ok() || known.is_some_and(|(own, _)| own != group) {
        bail!(BadRequest, "a terrain needs a name that is no number, and stays in its set");
    }
    let is_first = group >= set.get_terrain_sets_count() || set.get_terrains_count(group) == 0;
    require(edited, "terrain", group as u64)?;
    if let Some(given) = spec.r#match.as_deref().or(is_first.then_some("sides")) {
        let mode = MATCHES.iter().position(|mode| *mode == given);
        let mode = mode.ok_or_else(|| error!(BadRequest, "\"match\" is one of: {}", MATCHES.join(", ")))? as i32;
        let is_shared = set.get_terrains_count(group) > i32::from(known.is_some());
        if is_shared && mode != set.get_terrain_set_mode(group).ord() {
            bail!(BadRequest, "the other terrains of set {group} match in another way; give it a \"set\" of its own");
        }
        put(edited, format!("terrain_set_{group}/mode"), mode);
    }
    let index = known.map_or(set.get_terrains_count(group), |(_, index)| index);
    if known.is_none() {
        edited.assigner.journal.call(&set, ("add_terrain", vslice![group]), ("remove_terrain", vslice![group, index]));
        put(edited, format!("terrain_set_{group}/terrain_{index}/name"), name);
    }
    let color = spec.color.iter().map(|color| (format!("terrain_set_{group}/terrain_{index}/color"), color.clone()));
    edited.set(&set, name, &color.collect())
}

pub fn data_layer(set: &Gd<TileSet>, name: &str) -> Option<i32> {
    (0..set.get_custom_data_layers_count()).find(|index| set.get_custom_data_layer_name(*index) == name)
}

/// Names a layer in both directions. Godot's index of names keeps one that is taken back, and does not follow a layer
/// that is put between others.
fn name_data(edited: &mut Edited, index: i32, name: &str) {
    let call = ("set_custom_data_layer_name", &[index.to_variant(), name.to_variant()][..]);
    edited.assigner.journal.call(&edited.resource, call, call);
}

/// `json` is the name of its type.
pub fn declare_data(edited: &mut Edited, name: &str, json: &Value) -> Result<()> {
    let types = || (0..VariantType::MAX.ord()).map(VariantType::from_ord);
    let wanted = types().find(|known| json.as_str().is_some_and(|name| type_name(*known).eq_ignore_ascii_case(name)));
    let wanted =
        wanted.ok_or_else(|| error!(BadRequest, "{json} is no type such as \"int\", \"bool\" or \"String\""))?;
    let set = edited.resource.clone();
    match data_layer(&set, name) {
        _ if name.is_empty() => bail!(BadRequest, "custom data needs a name"),
        None => {
            let index = set.get_custom_data_layers_count();
            edited.assigner.journal.call(
                &set,
                ("add_custom_data_layer", &[]),
                ("remove_custom_data_layer", vslice![index]),
            );
            name_data(edited, index, name);
            put(edited, format!("custom_data_layer_{index}/type"), wanted.ord());
        }
        Some(index) if set.get_custom_data_layer_type(index) == wanted => {}
        _ => bail!(Exists, "it has another type; delete it with null first, which clears it on every tile"),
    }
    Ok(())
}

/// Declares what `tiles` use. Whole numbers beside fractions are floats.
pub fn declare_used(edited: &mut Edited, tiles: &Map<String, Value>) -> Result<()> {
    let mut inferred = Map::new();
    for spec in tiles.values().filter_map(Value::as_object) {
        let physics = spec.get("physics_layer").and_then(Value::as_u64).unwrap_or(0);
        for (key, kind, index) in
            [("collision", "physics", physics), ("navigation", "navigation", 0), ("occluder", "occlusion", 0)]
        {
            if spec.get(key).is_some_and(|shape| !shape.is_null()) {
                require(edited, kind, index)?;
            }
        }
        require_named(edited, spec)?;
        for (name, json) in spec.get("data").and_then(Value::as_object).into_iter().flatten() {
            let value = || Reader::default().read(json, &Kind::Any, &Variant::nil());
            if data_layer(&edited.resource, name).is_none() && inferred.get(name).is_none_or(|it| it == "int") {
                inferred.insert(name.clone(), json!(type_name(value()?.get_type())));
            }
        }
    }
    inferred.iter().try_for_each(|(name, kind)| declare_data(edited, name, kind))
}

/// Adds the layers that properties such as `physics_layer_1/collision_mask` belong to.
pub fn require_named(edited: &mut Edited, props: &Map<String, Value>) -> Result<()> {
    let layer = |name: &'_ String| {
        let (kind, index) = name.split_once('/')?.0.split_once("_layer_")?;
        Some((kind.to_owned(), index.parse().ok()?))
    };
    props.keys().filter_map(layer).try_for_each(|(kind, index)| require(edited, &kind, index))
}

pub fn remove_terrain(edited: &mut Edited, name: &str) -> Result<()> {
    let (group, index) = terrain(&edited.resource, name)?;
    // Recorded, so that undo gives them to the terrain that it adds.
    put(edited, format!("terrain_set_{group}/terrain_{index}/name"), "");
    put(edited, format!("terrain_set_{group}/terrain_{index}/color"), Color::WHITE);
    let place = [group.to_variant(), index.to_variant()];
    edited.assigner.journal.call(&edited.resource, ("remove_terrain", &place), ("add_terrain", &place));
    Ok(())
}

pub fn remove_data(edited: &mut Edited, name: &str) -> Result<()> {
    let set = edited.resource.clone();
    let index = data_layer(&set, name).ok_or_else(|| error!(NotFound, "no custom data \"{name}\""))?;
    for later in index..set.get_custom_data_layers_count() {
        name_data(edited, later, &set.get_custom_data_layer_name(later).to_string());
    }
    put(edited, format!("custom_data_layer_{index}/type"), 0);
    let place = [index.to_variant()];
    edited.assigner.journal.call(
        &edited.resource,
        ("remove_custom_data_layer", &place),
        ("add_custom_data_layer", &place),
    );
    Ok(())
}
