//! The coordinates that a 2D capture is zoomed, ruled and marked in.

use catalog::tools::view::Capture;
use catalog::{Result, bail, error};
use godot::classes::CanvasItem;
use godot::prelude::*;
use serde_json::Value;

use super::marks::Marks;
use crate::engine;
use crate::scenes::Scene;
use crate::sprites::pixels::{self, Projection, Source};

pub fn is_asked(request: &Capture) -> bool {
    request.zoom.is_some()
        || [&request.rulers, &request.center, &request.points, &request.polygon].iter().any(|it| is_given(it))
}

fn is_given(json: &Option<Value>) -> bool {
    json.as_ref()
        .is_some_and(|json| *json != false && *json != "" && json.as_array().is_none_or(|list| !list.is_empty()))
}

/// The world's coordinates, or a node's.
pub struct Space<'a> {
    scene: &'a Scene,
    request: &'a Capture,
    item: Option<Gd<CanvasItem>>,
}

impl<'a> Space<'a> {
    pub fn new(scene: &'a Scene, request: &'a Capture) -> Result<Self> {
        let item = match request.rulers.as_ref().filter(|_| is_given(&request.rulers)) {
            None | Some(Value::Bool(_)) => None,
            Some(Value::String(word)) if ["world", "true"].contains(&word.as_str()) => None,
            Some(Value::String(path)) => Some(
                scene
                    .node(path)?
                    .try_cast()
                    .map_err(|_| error!(BadRequest, "\"rulers\": {path} is not a 2D node or control"))?,
            ),
            Some(other) => bail!(BadRequest, "\"rulers\" is \"world\" or a node's path, not {other}"),
        };
        Ok(Self { scene, request, item })
    }

    fn to_picture(&self, projection: Projection) -> Transform2D {
        self.item.as_ref().map_or(projection.from_world, |item| projection.of(item))
    }

    fn points(&self, name: &str, json: &Option<Value>) -> Result<Vec<Vector2>> {
        let Some(json) = json.as_ref().filter(|_| is_given(json)) else { return Ok(Vec::new()) };
        let any = || engine::branch(&self.scene.root).into_iter().find_map(|node| node.try_cast().ok());
        let item = self.item.clone().or_else(any).ok_or_else(|| error!(BadRequest, "the scene has no 2D node"))?;
        let space = self.item.as_ref().map_or(Transform2D::IDENTITY, |item| item.get_global_transform());
        let way = |source: &Source| Ok(pixels::into(space)? * source.to_canvas(&item));
        let parsed = json.as_str().and_then(|text| serde_json::from_str(text).ok());
        let read = pixels::convert(parsed.as_ref().unwrap_or(json), self.scene, &item, &way)
            .and_then(|json| pixels::read_points(&json));
        read.map(|(points, _)| points).map_err(|error| error.at(format!("\"{name}\"")))
    }

    /// From a picture of `size` to the one that `zoom` and `center` ask for.
    pub fn lens(&self, projection: Projection, size: Vector2) -> Result<Transform2D> {
        let zoom = self.request.zoom.unwrap_or(1.0);
        if !(0.01..=1000.0).contains(&zoom) {
            bail!(BadRequest, "\"zoom\" is from 0.01 to 1000, not {zoom}");
        }
        let center =
            self.points("center", &self.request.center)?.first().map(|point| self.to_picture(projection) * *point);
        Ok(Transform2D::IDENTITY
            .translated(-center.unwrap_or(size / 2.0))
            .scaled(Vector2::splat(zoom))
            .translated(size / 2.0))
    }

    pub fn marks(&self, projection: Projection) -> Result<Marks> {
        let local = self.item.clone().map(|item| format!("the coordinates of {}", self.scene.path_of(&item.upcast())));
        Ok(Marks {
            name: local.unwrap_or_else(|| "world coordinates".into()),
            to_picture: self.to_picture(projection),
            rulers: is_given(&self.request.rulers).then_some(0.0),
            points: self.points("points", &self.request.points)?,
            polygon: self.points("polygon", &self.request.polygon)?,
        })
    }
}
