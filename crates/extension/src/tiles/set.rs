//! The `tile_set` op.
//!
//! A tile's data dies with the tile, so no undo step can refer to it. A source is therefore replaced by a copy, and
//! the copy changed. Layers are declared before that: a source drops the data of layers that its set does not have.

use catalog::{Result, bail, count, error, list_some, ops};
use geometry::lattice;
use godot::classes::{TileSet, TileSetAtlasSource, TileSetScenesCollectionSource, TileSetSource};
use godot::prelude::*;

use super::atlas::{self, Atlas};
use super::layers::{self, Terrain};
use super::tile::Shaper;
use crate::files::load;
use crate::ops::Batch;
use crate::ops::held::{self, Held, Place};
use crate::sprites::sheet::{self, Bitmap, Layout};
use crate::values::properties;

pub type Edited<'a> = Held<'a, TileSet>;

const MOST_CELLS: i64 = 16_384;

pub fn tile_set(batch: &mut Batch, op: &ops::TileSet) -> Result<()> {
    let node = held::node(batch, op.node.as_deref(), "TileMapLayer")?;
    let place = Place { node, property: "tile_set", path: op.path.as_deref() };
    let (name, summary) = place.change(batch, || Ok(TileSet::new_gd()), |edited| change(edited, op))?;
    batch.say(|| format!("{name} has {summary}"));
    Ok(())
}

fn change(edited: &mut Edited, op: &ops::TileSet) -> Result<String> {
    let set = edited.resource.clone();
    let gone = |props: &catalog::Props| {
        props.iter().filter(|(_, json)| json.is_null()).map(|(name, _)| name.clone()).collect::<Vec<_>>()
    };
    if !gone(&op.terrains).is_empty() || !gone(&op.data).is_empty() {
        atlas::atlases(&set).iter().for_each(|(id, atlas)| drop(replace(edited, *id, atlas)));
        gone(&op.terrains).iter().try_for_each(|name| layers::remove_terrain(edited, name))?;
        gone(&op.data).iter().try_for_each(|name| layers::remove_data(edited, name))?;
    }
    let mut blocks = Vec::new();
    for (name, json) in op.terrains.iter().filter(|(_, json)| !json.is_null()) {
        let declared = Terrain::read(json).and_then(|spec| layers::declare_terrain(edited, name, &spec).map(|()| spec));
        blocks.extend(
            declared
                .map_err(|error| error.at(format!("terrain \"{name}\"")))?
                .blocks
                .into_iter()
                .map(|block| (name, block)),
        );
    }
    for (name, json) in op.data.iter().filter(|(_, json)| !json.is_null()) {
        layers::declare_data(edited, name, json).map_err(|error| error.at(format!("data \"{name}\"")))?;
    }
    layers::declare_used(edited, &op.tiles)?;
    layers::require_named(edited, &op.props)?;
    edited.set(&set, "the TileSet", &op.props)?;

    let mut parts = Vec::new();
    let is_cut = op.texture.is_some() || op.cell.or(op.margin).or(op.separation).is_some();
    if is_cut || !op.tiles.is_empty() || !blocks.is_empty() {
        let (id, atlas, is_new) = open(edited, op)?;
        let mut shaper = Shaper::new(set.clone(), atlas.clone());
        if is_new {
            // Large and animated tiles need the room that plain ones would take.
            shaper.apply_all(&op.tiles, true, &mut edited.assigner.warnings)?;
            fill(&atlas)?;
        }
        for (name, block) in blocks {
            shaper.block(name, block).map_err(|error| error.at(format!("terrain \"{name}\"")))?;
        }
        shaper.apply_all(&op.tiles, false, &mut edited.assigner.warnings)?;
        let (cell, grid) = (atlas.get_texture_region_size(), atlas.get_atlas_grid_size());
        let solid = atlas::tiles(&atlas).into_iter().filter_map(|at| atlas.get_tile_data(at, 0));
        let solid = solid.filter(|data| {
            (0..set.get_physics_layers_count()).any(|layer| data.get_collision_polygons_count(layer) > 0)
        });
        parts.push(format!(
            "tiles {} in source {id} (cell [{},{}], {}), {} with collision",
            atlas::summary(&atlas),
            cell.x,
            cell.y,
            count(grid.x as usize, "column"),
            solid.count()
        ));
    }
    add_scenes(edited, op, parts.is_empty())?;
    let named =
        |what: &str, names: Vec<String>| (!names.is_empty()).then(|| format!("{what} {}", list_some(names, 12)));
    parts.extend(named("terrains", layers::terrains(&set).into_iter().map(|(name, ..)| name).collect()));
    parts.extend(named(
        "data",
        (0..set.get_custom_data_layers_count()).map(|index| set.get_custom_data_layer_name(index).into()).collect(),
    ));
    parts.extend(named("scenes", atlas::scenes(&set).into_iter().map(|(path, ..)| path).collect()));
    Ok(if parts.is_empty() { count(set.get_source_count() as usize, "source") } else { parts.join("; ") })
}

fn add<T: Inherits<TileSetSource>>(edited: &mut Edited, id: i32, source: &Gd<T>) {
    let (source, id) = (source.clone().upcast::<TileSetSource>().to_variant(), id.to_variant());
    edited.assigner.journal.call(&edited.resource, ("add_source", &[source, id.clone()]), ("remove_source", &[id]));
}

/// Puts a copy of `source` in its place.
fn replace<T: Inherits<TileSetSource>>(edited: &mut Edited, id: i32, source: &Gd<T>) -> Gd<T> {
    let source = source.clone().upcast::<TileSetSource>();
    let mut copy = source.duplicate_resource();
    if !source.get_scene_unique_id().is_empty() {
        copy.set_scene_unique_id(&source.get_scene_unique_id());
    }
    if !source.is_built_in() {
        edited
            .assigner
            .warnings
            .push(format!("source {id} was {}, and is now a copy of the tileset's own", source.get_path()));
    }
    // Sources are saved in the order in which they were added.
    let set = edited.resource.clone();
    let stored = properties::all(&set.clone().upcast()).into_iter();
    let ids = stored.filter_map(|property| property.name.strip_prefix("sources/")?.parse::<i32>().ok());
    let moved: Vec<_> = ids.skip_while(|other| *other != id).filter_map(|id| Some((id, set.get_source(id)?))).collect();
    for (id, source) in moved.iter().rev() {
        edited.assigner.journal.call(
            &set,
            ("remove_source", vslice![*id]),
            ("add_source", vslice![source.clone(), *id]),
        );
    }
    moved.iter().for_each(|(other, source)| add(edited, *other, if *other == id { &copy } else { source }));
    copy.cast()
}

/// The atlas that `op` means, ready to be changed, and whether it is new.
fn open(edited: &mut Edited, op: &ops::TileSet) -> Result<(i32, Atlas, bool)> {
    let set = edited.resource.clone();
    let texture = op.texture.as_deref().map(sheet::texture).transpose()?;
    let fits = |(id, atlas): &(i32, Atlas)| match op.source_id {
        Some(wanted) => *id == i32::from(wanted),
        None => texture.is_none() || atlas.get_texture() == texture,
    };
    let found = atlas::atlases(&set).into_iter().find(fits);
    let id = found.as_ref().map(|(id, _)| *id).or(op.source_id.map(i32::from)).unwrap_or(set.get_next_source_id());
    let pair = |[x, y]: [u16; 2]| Vector2i::new(x.into(), y.into());
    let mut atlas = match (&found, &texture) {
        (Some((_, atlas)), _) => replace(edited, id, atlas),
        (None, _) if set.has_source(id) => bail!(BadRequest, "source {id} holds scenes, not an atlas"),
        (None, None) => bail!(NotFound, "the tileset has no such atlas; give \"texture\" to add one"),
        (None, Some(texture)) => {
            let own = (!edited.is_new && set.get_source_count() > 0)
                .then(|| set.get_tile_size().to_array().map(|side| side as u16));
            let layout = Layout { cell: op.cell.or(own), grid: None, margin: op.margin, separation: op.separation };
            let grid = layout.on(texture)?.ok_or_else(|| {
                error!(
                    BadRequest,
                    "no cells can be detected in {}; look with view asset, and give \"cell\"",
                    texture.get_path()
                )
            })?;
            let [cell, margin, separation] =
                [grid.cell, grid.margin, grid.separation].map(|it| pair(it.map(|side| side as u16)));
            if set.get_source_count() == 0 && !op.props.contains_key("tile_size") {
                edited.assigner.journal.set(&set.clone().upcast(), &"tile_size".into(), &cell.to_variant());
            }
            let mut atlas = TileSetAtlasSource::new_gd();
            atlas.set_texture_region_size(cell);
            atlas.set_margins(margin);
            atlas.set_separation(separation);
            add(edited, id, &atlas);
            atlas
        }
    };
    if op.cell.is_some_and(|cell| cell.contains(&0)) {
        bail!(BadRequest, "a cell needs a width and a height");
    }
    let was_broken = atlas.has_tiles_outside_texture();
    texture.inspect(|texture| atlas.set_texture(texture));
    op.cell.inspect(|cell| atlas.set_texture_region_size(pair(*cell)));
    op.margin.inspect(|margin| atlas.set_margins(pair(*margin)));
    op.separation.inspect(|separation| atlas.set_separation(pair(*separation)));
    let grid = atlas.get_atlas_grid_size();
    if atlas.has_tiles_outside_texture() && !was_broken {
        bail!(
            BadRequest,
            "that leaves {} columns and {} rows, so some tiles would be outside the texture; delete them first",
            grid.x,
            grid.y
        );
    }
    if found.is_none() && i64::from(grid.x) * i64::from(grid.y) > MOST_CELLS {
        bail!(
            TooLarge,
            "that makes {} columns and {} rows, and an atlas takes {MOST_CELLS} cells; is \"cell\" right?",
            grid.x,
            grid.y
        );
    }
    Ok((id, atlas, found.is_none()))
}

/// Makes a tile of each free cell that is not blank.
fn fill(atlas: &Atlas) -> Result<()> {
    let Some(texture) = atlas.get_texture() else { return Ok(()) };
    let (image, cell, grid) =
        (Bitmap::of(&texture)?.image, atlas.get_texture_region_size(), atlas.get_atlas_grid_size());
    for [x, y, _] in lattice::filled([0; 3], [grid.x, grid.y, 1]) {
        let at = Vector2i::new(x, y);
        let region = Rect2i::new(atlas.get_margins() + at * (cell + atlas.get_separation()), cell);
        if atlas.get_tile_at_coords(at).x < 0 && image.get_region(region).is_some_and(|part| !part.is_invisible()) {
            atlas.clone().create_tile(at);
        }
    }
    Ok(())
}

/// `source_id` is meant for the scenes only if the op has no atlas.
fn add_scenes(edited: &mut Edited, op: &ops::TileSet, is_alone: bool) -> Result<()> {
    let set = edited.resource.clone();
    let wanted = op.source_id.filter(|_| is_alone).map(i32::from);
    let mut collection: Option<Gd<TileSetScenesCollectionSource>> = None;
    for path in &op.scenes {
        let scene = load::scene(path)?;
        if atlas::scenes(&set).iter().any(|(known, ..)| scene.get_path() == known.as_str()) {
            continue;
        }
        let homes = edited
            .assigner
            .scene
            .map(|scene| scene.path())
            .into_iter()
            .chain(edited.file.iter().map(|file| file.get_path().into()));
        homes.collect::<Vec<_>>().iter().try_for_each(|home| load::require_no_cycle(&scene.clone().upcast(), home))?;
        let root = scene.instantiate().ok_or_else(|| error!(BadRequest, "{path} cannot be instanced"))?;
        let is_flat = root.is_class("CanvasItem");
        root.free();
        if !is_flat {
            bail!(BadRequest, "{path} cannot be a tile, since its root is no Node2D or Control");
        }
        let known = atlas::sources::<TileSetScenesCollectionSource>(&set)
            .into_iter()
            .find(|(id, _)| wanted.is_none_or(|it| it == *id));
        let collection = collection.get_or_insert_with(|| match known {
            Some((id, source)) => replace(edited, id, &source),
            None => {
                let source = TileSetScenesCollectionSource::new_gd();
                add(edited, wanted.filter(|id| !set.has_source(*id)).unwrap_or(set.get_next_source_id()), &source);
                source
            }
        });
        collection.create_scene_tile(&scene);
    }
    Ok(())
}
