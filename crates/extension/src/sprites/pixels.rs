//! `{"$pixels": …}`: points given as pixels of a texture or of the last picture.

use std::borrow::Cow;

use catalog::value::{Compound, brief, write_number};
use catalog::{Result, bail, error};
use godot::classes::{CanvasItem, Image};
use godot::prelude::*;
use serde_json::Value;

use super::shown::Shown;
use crate::scenes::Scene;
use crate::session::state;

/// How a 2D capture shows a scene.
#[derive(Clone, Copy)]
pub struct Projection {
    pub from_world: Transform2D,
    /// For UI layers, which do not move with the camera.
    pub from_screen: Transform2D,
}

impl Projection {
    /// From the canvas that `item` is on to the picture.
    fn of_canvas(self, item: &Gd<CanvasItem>) -> Transform2D {
        match item.get_canvas_layer_node() {
            Some(layer) if layer.is_following_viewport() => self.from_world * layer.get_transform(),
            Some(layer) => self.from_screen * layer.get_transform(),
            None => self.from_world,
        }
    }

    /// From the coordinates of `item` to the picture.
    pub fn of(self, item: &Gd<CanvasItem>) -> Transform2D {
        self.of_canvas(item) * item.get_global_transform()
    }
}

/// The last picture that `view` gave.
#[derive(Clone, Default)]
pub enum Last {
    /// There was none, or it was a 3D picture or a contact sheet.
    #[default]
    Unusable,
    Scene {
        label: String,
        projection: Projection,
        image: Gd<Image>,
    },
    Texture {
        path: String,
        to_texture: Transform2D,
    },
}

pub fn remember(last: Last) {
    state(|known: &mut Last| *known = last);
}

pub fn last() -> Last {
    state(|known: &mut Last| known.clone())
}

/// What some pixels are pixels of.
pub enum Source {
    /// With the way from the given pixels to the texture's.
    Sprite(Shown, Transform2D),
    Capture(Projection, Gd<Image>),
}

impl Source {
    /// `near` is one of the given pixels.
    pub fn named(scene: &Scene, name: &str, user: &Gd<Node>, near: Option<Vector2>) -> Result<Self> {
        if name != "capture" {
            return Ok(Self::Sprite(Shown::named(scene, name, user, near)?, Transform2D::IDENTITY));
        }
        match last() {
            Last::Scene { label, projection, image } if label == scene.label() => Ok(Self::Capture(projection, image)),
            Last::Scene { label, .. } => {
                bail!(BadRequest, "the last capture was of {label}; capture {} first", scene.label())
            }
            Last::Texture { path, to_texture } => {
                Ok(Self::Sprite(Shown::named(scene, &path, user, near.map(|pixel| to_texture * pixel))?, to_texture))
            }
            Last::Unusable => bail!(BadRequest, "the last picture was not a single 2D one; call view capture first"),
        }
    }

    /// From a texture's or capture's pixels to the canvas that `item` is on.
    pub fn to_canvas(&self, item: &Gd<CanvasItem>) -> Transform2D {
        match self {
            Self::Sprite(shown, _) => shown.item.get_global_transform() * shown.to_local,
            Self::Capture(projection, _) => projection.of_canvas(item).affine_inverse(),
        }
    }

    /// From a pixel as the caller gave it to the texture's or capture's.
    pub fn own_pixel(&self, given: Vector2) -> Vector2 {
        if let Self::Sprite(_, to_texture) = self { *to_texture * given } else { given }
    }
}

/// From the canvas into `space`, which is a node's global transform.
pub fn into(space: Transform2D) -> Result<Transform2D> {
    if space.determinant() == 0.0 {
        bail!(BadRequest, "a node with a scale of 0 has no coordinates; scale it up first");
    }
    Ok(space.affine_inverse())
}

/// To a hundredth of a pixel.
pub fn write_point(point: Vector2) -> Value {
    point.to_array().map(|number| write_number((f64::from(number) * 100.0).round() / 100.0)).into()
}

/// One point or a list of them, and which it was.
pub fn read_points(json: &Value) -> Result<(Vec<Vector2>, bool)> {
    let point = |json: &Value| Compound::Vector2.read(json).map(|it| Vector2::new(it[0] as f32, it[1] as f32));
    match (point(json), json.as_array()) {
        (Ok(single), _) => Ok((vec![single], true)),
        (_, Some(list)) => Ok((list.iter().map(point).collect::<Result<_>>()?, false)),
        _ => bail!(BadRequest, "{} is not [x, y] or a list of such points", brief(json)),
    }
}

fn has_pixels(json: &Value) -> bool {
    match json {
        Value::Object(map) => map.contains_key("$pixels") || map.values().any(has_pixels),
        Value::Array(items) => items.iter().any(has_pixels),
        _ => false,
    }
}

/// `json` with its `$pixels` in the coordinates that `property` of `holder` is in.
pub fn resolve<'a>(
    json: &'a Value,
    scene: Option<&Scene>,
    holder: &Gd<Object>,
    property: &str,
) -> Result<Cow<'a, Value>> {
    if !has_pixels(json) {
        return Ok(Cow::Borrowed(json));
    }
    let (Some(scene), Ok(item)) = (scene, holder.clone().try_cast::<CanvasItem>()) else {
        bail!(BadRequest, "\"$pixels\" are for the properties of a 2D node or control");
    };
    let space = match property {
        "global_position" => Transform2D::IDENTITY,
        "position" => {
            let parent = item.get_parent().and_then(|parent| parent.try_cast::<CanvasItem>().ok());
            parent.filter(|_| !item.is_set_as_top_level()).map_or(Transform2D::IDENTITY, |it| it.get_global_transform())
        }
        "polygon" => item.get_global_transform().translated_local(item.get("offset").try_to().unwrap_or_default()),
        _ => item.get_global_transform(),
    };
    convert(json, scene, &item, &|source| Ok(into(space)? * source.to_canvas(&item))).map(Cow::Owned)
}

/// Replaces each `$pixels` within `json`. `way` leads from a source's pixels to the wanted coordinates.
pub fn convert(
    json: &Value,
    scene: &Scene,
    item: &Gd<CanvasItem>,
    way: &dyn Fn(&Source) -> Result<Transform2D>,
) -> Result<Value> {
    let inner = |json: &Value| convert(json, scene, item, way);
    match json {
        Value::Object(map) if map.contains_key("$pixels") => {
            let name = map.get("of").map_or(Some("capture"), Value::as_str);
            let Some(name) = name.filter(|_| map.keys().all(|key| key == "$pixels" || key == "of")) else {
                bail!(BadRequest, "write {{\"$pixels\": [x, y], \"of\": a sprite, a texture or \"capture\"}}");
            };
            let (points, is_single) = read_points(&map["$pixels"])?;
            let middle = points.iter().fold(Vector2::ZERO, |sum, point| sum + *point) / points.len() as f32;
            let source = Source::named(scene, name, &item.clone().upcast(), Some(middle))?;
            let way = way(&source)?;
            let mut written = points.into_iter().map(|point| write_point(way * source.own_pixel(point)));
            if is_single {
                written.next().ok_or_else(|| error!(Internal, "a point was lost"))
            } else {
                Ok(written.collect())
            }
        }
        Value::Object(map) => map.iter().map(|(key, json)| Ok((key.clone(), inner(json)?))).collect(),
        Value::Array(items) => items.iter().map(inner).collect(),
        _ => Ok(json.clone()),
    }
}
