//! One tile of an atlas, from its description in `tile_set` and back.

use catalog::value::{self, brief, write_number};
use catalog::{Result, bail, error, list_some};
use geometry::mask::Mask;
use geometry::{Point, lattice, polygon};
use godot::classes::tile_set::{TileOffsetAxis, TileShape};
use godot::classes::{NavigationPolygon, OccluderPolygon2D, TileData, TileSet};
use godot::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::atlas::{self, Atlas};
use super::layers;
use crate::journal::Journal;
use crate::ops::assign::Assigner;
use crate::ops::held::properties_of;
use crate::sprites::sheet::Bitmap;
use crate::values::kind::Kind;
use crate::values::{Reader, Writer, properties};

const OWN_KEYS: [&str; 11] = [
    "collision",
    "one_way",
    "physics_layer",
    "navigation",
    "occluder",
    "terrain",
    "joins",
    "data",
    "size",
    "frames",
    "fps",
];

/// Changes and describes the tiles of an atlas that no undo step refers to.
pub struct Shaper {
    set: Gd<TileSet>,
    atlas: Atlas,
    bitmap: Option<Bitmap>,
}

fn field<T: for<'de> Deserialize<'de>>(spec: &Map<String, Value>, key: &str) -> Result<Option<T>> {
    spec.get(key).map(T::deserialize).transpose().map_err(|cause| error!(BadRequest, "\"{key}\": {cause}"))
}

impl Shaper {
    pub fn new(set: Gd<TileSet>, atlas: Atlas) -> Self {
        Self { set, atlas, bitmap: None }
    }

    /// With `only_room` it just makes the tiles that take more than one cell.
    pub fn apply_all(&mut self, tiles: &Map<String, Value>, only_room: bool, warnings: &mut Vec<String>) -> Result<()> {
        for (key, json) in
            tiles.iter().filter(|(_, json)| !only_room || json.get("size").or(json.get("frames")).is_some())
        {
            let mut apply = || {
                atlas::select(&self.atlas, key)?.into_iter().try_for_each(|(at, alternative)| match json {
                    Value::Object(spec) if only_room => self.make_room(at, spec),
                    Value::Object(spec) => self.apply(at, alternative, spec, warnings),
                    Value::Null => self.remove(at, alternative),
                    _ => bail!(
                        BadRequest,
                        "{} is not null or an object such as {{\"collision\": \"full\"}}",
                        brief(json)
                    ),
                })
            };
            apply().map_err(|error| error.at(format!("tile \"{key}\"")))?;
        }
        Ok(())
    }

    fn remove(&mut self, at: Vector2i, alternative: i32) -> Result<()> {
        match alternative {
            _ if !self.atlas.has_tile(at) || !self.atlas.has_alternative_tile(at, alternative) => {}
            0 => self.atlas.remove_tile(at),
            _ => self.atlas.remove_alternative_tile(at, alternative),
        }
        Ok(())
    }

    /// Makes the tile if it is not there, with the size and the frames of `spec`.
    fn make_room(&mut self, at: Vector2i, spec: &Map<String, Value>) -> Result<()> {
        let (atlas, exists) = (&mut self.atlas.clone(), self.atlas.has_tile(at));
        let (size, frames) = (field::<[u8; 2]>(spec, "size")?, field::<u8>(spec, "frames")?);
        if exists && size.is_none() && frames.is_none() {
            return Ok(());
        }
        let (old_size, old_frames, columns, gap) = match exists {
            true => (
                atlas.get_tile_size_in_atlas(at),
                atlas.get_tile_animation_frames_count(at),
                atlas.get_tile_animation_columns(at),
                atlas.get_tile_animation_separation(at),
            ),
            false => (Vector2i::ONE, 1, 0, Vector2i::ZERO),
        };
        let size = size.map_or(old_size, |[x, y]| Vector2i::new(x.into(), y.into()));
        let frames = frames.map_or(old_frames, i32::from);
        if !atlas.has_room_for_tile_ex(at, size, columns, gap, frames).ignored_tile(at).done()
            || (!exists && atlas.get_tile_at_coords(at).x >= 0)
        {
            bail!(
                BadRequest,
                "there is no room at column {}, row {}: the texture ends, or other tiles are in the way, which null deletes",
                at.x,
                at.y
            );
        }
        if exists {
            atlas.set_tile_animation_frames_count(at, frames.min(old_frames));
            atlas.move_tile_in_atlas_ex(at).new_size(size).done();
        } else {
            atlas.create_tile_ex(at).size(size).done();
        }
        atlas.set_tile_animation_frames_count(at, frames);
        Ok(())
    }

    fn data(&self, at: Vector2i, alternative: i32) -> Result<Gd<TileData>> {
        if !self.atlas.has_alternative_tile(at, alternative) {
            self.atlas.clone().create_alternative_tile_ex(at).alternative_id_override(alternative).done();
        }
        self.atlas.get_tile_data(at, alternative).ok_or_else(|| error!(Internal, "Godot made no tile at {at}"))
    }

    fn apply(
        &mut self,
        at: Vector2i,
        alternative: i32,
        spec: &Map<String, Value>,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        self.make_room(at, spec)?;
        match field::<f32>(spec, "fps")? {
            Some(..=0.0) => bail!(BadRequest, "\"fps\" must be above 0"),
            fps => drop(fps.inspect(|fps| self.atlas.set_tile_animation_speed(at, *fps))),
        }
        let mut data = self.data(at, alternative)?;
        let (object, mut journal) = (data.clone().upcast::<Object>(), Journal::default());
        journal.mark_fresh(object.instance_id());
        let mut assigner = Assigner { journal: &mut journal, scene: None, warnings: Vec::new() };
        let mut props = properties_of(spec, &OWN_KEYS);
        // A layer lists only the polygons that it has.
        props.retain(|name, json| match (name.ends_with("/polygons_count"), json.as_u64()) {
            (true, Some(amount @ ..64)) => (data.set(name, &(amount as i64).to_variant()), false).1,
            _ => true,
        });
        let result = assigner.set_all(&object, "the tile", None, props.iter());
        warnings.append(&mut assigner.warnings);
        if journal.touches_files() {
            journal.roll_back();
            bail!(BadRequest, "a tile cannot change another file's properties; use the resource op for that");
        }
        result?;
        self.shape(at, &mut data, spec)?;
        self.join(&mut data, spec)?;
        for (name, json) in field::<Map<String, Value>>(spec, "data")?.unwrap_or_default() {
            let layer = layers::data_layer(&self.set, &name).ok_or_else(|| error!(Internal, "{name} has no layer"))?;
            let kind = Kind::of_type(self.set.get_custom_data_layer_type(layer));
            let value = Reader::default().read(&json, &kind, &Variant::nil()).map_err(|error| error.at(&name))?;
            data.set_custom_data_by_layer_id(layer, &value);
        }
        Ok(())
    }

    fn shape(&mut self, at: Vector2i, data: &mut Gd<TileData>, spec: &Map<String, Value>) -> Result<()> {
        let layer = field::<u8>(spec, "physics_layer")?.map_or(0, i32::from);
        let has_layer = layer < self.set.get_physics_layers_count();
        if let Some(json) = spec.get("collision").filter(|_| has_layer) {
            let polygons = self.polygons(at, data, json)?;
            data.set_collision_polygons_count(layer, polygons.len() as i32);
            polygons
                .iter()
                .zip(0..)
                .for_each(|(points, index)| data.set_collision_polygon_points(layer, index, points));
        }
        if let Some(one_way) = field::<bool>(spec, "one_way")? {
            let amount = if has_layer { data.get_collision_polygons_count(layer) } else { 0 };
            if amount == 0 && one_way {
                bail!(BadRequest, "\"one_way\" needs \"collision\"");
            }
            (0..amount).for_each(|index| data.set_collision_polygon_one_way(layer, index, one_way));
        }
        if let Some(json) = spec.get("occluder").filter(|_| self.set.get_occlusion_layers_count() > 0) {
            let polygons = self.polygons(at, data, json)?;
            data.set_occluder_polygons_count(0, polygons.len() as i32);
            for (points, index) in polygons.iter().zip(0..) {
                let mut occluder = OccluderPolygon2D::new_gd();
                occluder.set_polygon(points);
                data.set_occluder_polygon(0, index, &occluder);
            }
        }
        if let Some(json) = spec.get("navigation").filter(|_| self.set.get_navigation_layers_count() > 0) {
            let (polygons, mut area) = (self.polygons(at, data, json)?, NavigationPolygon::new_gd());
            let mut vertices = PackedVector2Array::new();
            for outline in &polygons {
                area.add_outline(outline);
                for part in godot::classes::Geometry2D::singleton().decompose_polygon_in_convex(outline).iter_shared() {
                    area.add_polygon(
                        &(vertices.len()..vertices.len() + part.len()).map(|index| index as i32).collect(),
                    );
                    vertices.extend_array(&part);
                }
            }
            area.set_vertices(&vertices);
            area.set_agent_radius(0.0);
            data.set_navigation_polygon(0, Some(&area).filter(|_| !polygons.is_empty()));
        }
        Ok(())
    }

    /// Where the top left of the tile's picture lies, seen from the middle of its cell.
    fn corner(&self, at: Vector2i, data: &Gd<TileData>) -> Vector2 {
        -self.atlas.get_tile_texture_region(at).size.to_vector2() / 2.0 - data.get_texture_origin().to_vector2()
    }

    /// The outline of a cell of the map, or of a tile that covers several square ones.
    fn full(&self, at: Vector2i) -> PackedVector2Array {
        let (mut size, shape) = (self.set.get_tile_size(), self.set.get_tile_shape());
        let is_vertical = self.set.get_tile_offset_axis() == TileOffsetAxis::VERTICAL;
        let corners: &[Point] = match shape {
            TileShape::ISOMETRIC => &[[0.0, -0.5], [0.5, 0.0], [0.0, 0.5], [-0.5, 0.0]],
            TileShape::HEXAGON if is_vertical => {
                &[[-0.5, 0.0], [-0.25, -0.5], [0.25, -0.5], [0.5, 0.0], [0.25, 0.5], [-0.25, 0.5]]
            }
            TileShape::HEXAGON => &[[0.0, -0.5], [0.5, -0.25], [0.5, 0.25], [0.0, 0.5], [-0.5, 0.25], [-0.5, -0.25]],
            _ => {
                size *= self.atlas.get_tile_size_in_atlas(at);
                &[[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
            }
        };
        corners.iter().map(|corner| Vector2::from_array(*corner) * size.to_vector2()).collect()
    }

    fn polygons(&mut self, at: Vector2i, data: &Gd<TileData>, json: &Value) -> Result<Vec<PackedVector2Array>> {
        let outlines = match (json, json.as_str()) {
            (Value::Null | Value::Bool(false), _) => Vec::new(),
            (Value::Bool(true), _) | (_, Some("full")) => return Ok(vec![self.full(at)]),
            (_, Some("alpha")) => self.trace(at)?,
            _ => Vec::<Vec<Point>>::deserialize(json)
                .or_else(|_| Vec::deserialize(json).map(|one| vec![one]))
                .map_err(|_| {
                    error!(BadRequest, "{} is not \"full\", \"alpha\", null or a list of [x, y] points", brief(json))
                })?,
        };
        if outlines.iter().any(|points| {
            points.len() < 3 || points.len() > 1000 || !polygon::is_simple(points) || polygon::area(points) == 0.0
        }) {
            bail!(BadRequest, "a polygon needs 3 to 1000 points around an area, and sides that do not cross");
        }
        let corner = self.corner(at, data);
        Ok(outlines
            .iter()
            .map(|points| points.iter().map(|point| Vector2::from_array(*point) + corner).collect())
            .collect())
    }

    fn trace(&mut self, at: Vector2i) -> Result<Vec<Vec<Point>>> {
        const MOST_PARTS: usize = 4;
        const SPECK: usize = 4;
        if self.bitmap.is_none() {
            self.bitmap = self.atlas.get_texture().as_ref().map(Bitmap::of).transpose()?;
        }
        let region = self.atlas.get_tile_texture_region(at);
        let Some((part, _)) = self.bitmap.as_ref().and_then(|bitmap| bitmap.within(region)) else {
            return Ok(Vec::new());
        };
        let mask = Mask::opaque(part.pixels(), 25);
        let parts = mask.parts().into_iter().filter(|(_, area)| *area >= SPECK).take(MOST_PARTS);
        Ok(parts.map(|(seed, _)| mask.part_at(seed).outline((region.size.x as f32 / 32.0).max(1.0))).collect())
    }

    fn join(&self, data: &mut Gd<TileData>, spec: &Map<String, Value>) -> Result<()> {
        if let Some(name) = field::<Option<String>>(spec, "terrain")? {
            let (group, index) = name.map_or(Ok((-1, -1)), |name| layers::terrain(&self.set, &name))?;
            data.set_terrain_set(group);
            data.set_terrain(index);
        }
        let Some(joins) = spec.get("joins") else { return Ok(()) };
        let mut wanted = Vec::new();
        for (side, name) in joins.as_object().into_iter().flatten() {
            let (group, index) = layers::terrain(&self.set, name.as_str().unwrap_or_default())?;
            if data.get_terrain() >= 0 && group != data.get_terrain_set() {
                bail!(BadRequest, "{name} is in another terrain set than the tile's own terrain");
            }
            data.set_terrain_set(group);
            wanted.push((side.as_str(), index));
        }
        let (neighbours, own) = (layers::neighbours(data), data.get_terrain());
        match joins {
            Value::Object(_) | Value::Null => {}
            _ if own < 0 => bail!(BadRequest, "\"joins\" needs \"terrain\""),
            Value::Array(sides) => wanted.extend(sides.iter().map(|side| (side.as_str().unwrap_or_default(), own))),
            _ if joins == "all" => wanted.extend(neighbours.iter().map(|(_, side, _)| (*side, own))),
            _ => bail!(BadRequest, "\"joins\" is \"all\", a list of sides, or sides with their terrains"),
        }
        let plain = |side: &str| side.trim_end_matches("_side").trim_end_matches("_corner").to_owned();
        if let Some((side, _)) =
            wanted.iter().find(|(side, _)| !neighbours.iter().any(|(_, known, _)| *known == plain(side)))
        {
            let known = list_some(neighbours.iter().map(|(_, side, _)| side), 16);
            bail!(
                BadRequest,
                "its terrain does not match at \"{side}\", only at {known}; the terrain's \"match\" changes that"
            );
        }
        for (bit, side, _) in neighbours {
            let index = wanted.iter().find(|(given, _)| plain(given) == side).map_or(-1, |(_, index)| *index);
            data.set_terrain_peering_bit(bit, index);
        }
        Ok(())
    }

    /// Gives a terrain the tiles of a rectangle that shows one patch of it.
    pub fn block(&mut self, name: &str, block: [u16; 4]) -> Result<()> {
        let ((group, index), [x, y, width, height]) = (layers::terrain(&self.set, name)?, block.map(i32::from));
        let (block, grid) = (Rect2i::from_components(x, y, width, height), self.atlas.get_atlas_grid_size());
        if self.set.get_tile_shape() != TileShape::SQUARE {
            bail!(BadRequest, "\"blocks\" are for square tiles; give each tile its \"terrain\" and \"joins\"");
        }
        if !block.has_area() || !Rect2i::new(Vector2i::ZERO, grid).encloses(block) {
            bail!(
                BadRequest,
                "the block [{x},{y},{width},{height}] is not within the atlas's {} columns and {} rows",
                grid.x,
                grid.y
            );
        }
        for [x, y, _] in lattice::filled([x, y, 0], [width, height, 1]) {
            let at = Vector2i::new(x, y);
            self.make_room(at, &Map::new())?;
            let mut data = self.data(at, 0)?;
            data.set_terrain_set(group);
            data.set_terrain(index);
            for (bit, _, step) in layers::neighbours(&data) {
                data.set_terrain_peering_bit(
                    bit,
                    if block.contains_point(at + Vector2i::from_array(step)) { index } else { -1 },
                );
            }
        }
        Ok(())
    }

    fn write_polygons(&self, at: Vector2i, data: &Gd<TileData>, polygons: &[PackedVector2Array]) -> Option<Value> {
        let (corner, full) = (self.corner(at, data), self.full(at));
        let point =
            |point: &Vector2| Value::from((*point - corner).to_array().map(|number| write_number(number.into())));
        let outline = |points: &PackedVector2Array| points.as_slice().iter().map(point).collect::<Value>();
        match polygons {
            [] => None,
            [one] if one.len() == full.len() && full.as_slice().iter().all(|point| one.contains(*point)) => {
                Some("full".into())
            }
            [one] => Some(outline(one)),
            _ => Some(polygons.iter().map(outline).collect()),
        }
    }

    /// The object that would make this tile.
    pub fn describe(&self, at: Vector2i, alternative: i32) -> Map<String, Value> {
        let (atlas, set, mut spec) = (&self.atlas, &self.set, Map::new());
        let Some(data) = atlas.get_tile_data(at, alternative) else { return spec };
        let mut say = |key: &str, json: Option<Value>| spec.extend(json.map(|json| (key.to_owned(), json)));
        let (size, frames) = (atlas.get_tile_size_in_atlas(at), atlas.get_tile_animation_frames_count(at));
        say("size", (size != Vector2i::ONE && alternative == 0).then(|| json!(size.to_array())));
        if frames > 1 && alternative == 0 {
            say("frames", Some(frames.into()));
            say("fps", Some(write_number(atlas.get_tile_animation_speed(at).into())));
        }
        let mut told =
            vec!["terrain".to_owned(), "custom_data".into(), "occlusion_layer_0/".into(), "navigation_layer_0/".into()];
        if let Some(layer) =
            (0..set.get_physics_layers_count()).find(|layer| data.get_collision_polygons_count(*layer) > 0)
        {
            let indices = 0..data.get_collision_polygons_count(layer);
            let polygons: Vec<_> = indices
                .clone()
                .map(|index| data.get_collision_polygon_points(layer, index))
                .filter(|it| !it.is_empty())
                .collect();
            say("collision", self.write_polygons(at, &data, &polygons));
            say(
                "one_way",
                indices.clone().any(|index| data.is_collision_polygon_one_way(layer, index)).then_some(true.into()),
            );
            say("physics_layer", (layer > 0).then(|| layer.into()));
            told.push(format!("physics_layer_{layer}/polygon"));
        }
        if set.get_occlusion_layers_count() > 0 {
            let occluders =
                (0..data.get_occluder_polygons_count(0)).filter_map(|index| data.get_occluder_polygon(0, index));
            say("occluder", self.write_polygons(at, &data, &occluders.map(|it| it.get_polygon()).collect::<Vec<_>>()));
        }
        if let Some(area) = (set.get_navigation_layers_count() > 0).then(|| data.get_navigation_polygon(0)).flatten() {
            let outlines: Vec<_> = (0..area.get_outline_count()).map(|index| area.get_outline(index)).collect();
            say("navigation", self.write_polygons(at, &data, &outlines));
        }
        let (terrains, own) = (layers::terrains(set), data.get_terrain());
        let name = |index: i32| {
            terrains.iter().find(|it| (it.1, it.2) == (data.get_terrain_set(), index)).map(|it| json!(it.0))
        };
        let neighbours = layers::neighbours(&data);
        let joined = neighbours.iter().map(|(bit, side, _)| (*side, data.get_terrain_peering_bit(*bit)));
        let joined: Vec<_> = joined.filter(|(_, index)| *index >= 0).collect();
        say("terrain", name(own));
        say(
            "joins",
            (!joined.is_empty()).then(|| match joined.iter().all(|(_, index)| *index == own) {
                true if joined.len() == neighbours.len() => "all".into(),
                true => joined.iter().map(|(side, _)| *side).collect(),
                false => joined.iter().filter_map(|(side, index)| Some((*side, name(*index)?))).collect(),
            }),
        );
        let custom = (0..set.get_custom_data_layers_count()).filter_map(|index| {
            let (value, kind) =
                (data.get_custom_data_by_layer_id(index), Kind::of_type(set.get_custom_data_layer_type(index)));
            value
                .booleanize()
                .then(|| (set.get_custom_data_layer_name(index).to_string(), Writer::default().write(&value, &kind)))
        });
        say("data", Some(custom.collect::<Map<_, _>>()).filter(|custom| !custom.is_empty()).map(Value::from));
        let is_untold = |it: &properties::Property| {
            (it.is_stored() || it.name.ends_with("/polygons_count"))
                && !told.iter().any(|start| it.name.starts_with(start))
        };
        for (property, held) in properties::changed(&data.clone().upcast(), is_untold) {
            let json = Writer::default().write(&held, &property.kind);
            say(
                &property.name,
                Some(json).filter(|json| !property.name.ends_with("_count") || value::whole_number(json) != Some(0)),
            );
        }
        spec
    }
}
