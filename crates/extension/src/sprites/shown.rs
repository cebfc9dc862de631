//! Where a sprite puts each pixel of its texture.

use catalog::{Result, bail, error, list_some};
use godot::classes::texture_rect::StretchMode;
use godot::classes::{AnimatedSprite2D, AtlasTexture, CanvasItem, Sprite2D, Texture2D, TextureRect};
use godot::prelude::*;

use crate::engine;
use crate::scenes::Scene;

pub struct Shown {
    pub item: Gd<CanvasItem>,
    /// The whole image, also where the sprite shows an `AtlasTexture` of it.
    pub texture: Gd<Texture2D>,
    /// The part that is drawn.
    pub region: Rect2,
    /// From the texture's pixels to the sprite's coordinates.
    pub to_local: Transform2D,
}

impl Shown {
    /// Nothing if `node` shows no texture. A sheet is taken at the frame that holds the pixel `near`, if one does.
    pub fn of(node: &Gd<Node>, near: Option<Vector2>) -> Option<Self> {
        let whole = |texture: &Gd<Texture2D>| Rect2::new(Vector2::ZERO, texture.get_size());
        if let Ok(sprite) = node.clone().try_cast::<Sprite2D>() {
            let texture = sprite.get_texture()?;
            let sheet = if sprite.is_region_enabled() { sprite.get_region_rect() } else { whole(&texture) };
            let cell = sheet.size / Vector2i::new(sprite.get_hframes(), sprite.get_vframes()).to_vector2();
            let inside = near.map(|pixel| pixel - unwrapped(&texture).1).filter(|pixel| sheet.contains_point(*pixel));
            let place = inside
                .map_or(sprite.get_frame_coords().to_vector2(), |pixel| ((pixel - sheet.position) / cell).floor());
            let corner = sprite.get_offset() - if sprite.is_centered() { cell / 2.0 } else { Vector2::ZERO };
            return Self::new(
                node,
                &texture,
                Rect2::new(sheet.position + place * cell, cell),
                Rect2::new(corner, cell),
            );
        }
        if let Ok(sprite) = node.clone().try_cast::<AnimatedSprite2D>() {
            let (frames, name) = (sprite.get_sprite_frames()?, sprite.get_animation());
            let of_frame = |texture: Gd<Texture2D>| {
                let corner =
                    sprite.get_offset() - if sprite.is_centered() { texture.get_size() / 2.0 } else { Vector2::ZERO };
                Self::new(node, &texture, whole(&texture), Rect2::new(corner, texture.get_size()))
            };
            let current =
                of_frame(frames.has_animation(&name).then(|| frames.get_frame_texture(&name, sprite.get_frame()))??)?;
            let Some(pixel) = near.filter(|pixel| !current.region.contains_point(*pixel)) else { return Some(current) };
            let names = super::frames::names(&frames);
            let all = names.iter().flat_map(|name| (0..frames.get_frame_count(name)).map(move |index| (name, index)));
            let mut others = all.filter_map(|(name, index)| of_frame(frames.get_frame_texture(name, index)?));
            return others
                .find(|other| other.texture == current.texture && other.region.contains_point(pixel))
                .or(Some(current));
        }
        let control = node.clone().try_cast::<TextureRect>().ok()?;
        let (texture, room) = (control.get_texture()?, control.get_size());
        let (own, scale) = (texture.get_size(), room / texture.get_size());
        let centred = |size: Vector2| Rect2::new((room - size) / 2.0, size);
        let drawn = match control.get_stretch_mode() {
            StretchMode::SCALE => Rect2::new(Vector2::ZERO, room),
            StretchMode::KEEP_CENTERED => centred(own),
            StretchMode::KEEP_ASPECT => Rect2::new(Vector2::ZERO, own * scale.x.min(scale.y)),
            StretchMode::KEEP_ASPECT_CENTERED => centred(own * scale.x.min(scale.y)),
            StretchMode::KEEP_ASPECT_COVERED => centred(own * scale.x.max(scale.y)),
            _ => whole(&texture),
        };
        Self::new(node, &texture, whole(&texture), drawn)
    }

    /// `node` draws `part` of `texture` into `drawn`.
    fn new(node: &Gd<Node>, texture: &Gd<Texture2D>, part: Rect2, drawn: Rect2) -> Option<Self> {
        let sign = |flip: &str| if node.get(flip).booleanize() { -1.0 } else { 1.0 };
        let (texture, shift, window) = unwrapped(texture);
        let part = Rect2::new(part.position + shift, part.size);
        let to_local = Transform2D::IDENTITY
            .translated(-part.center())
            .scaled(drawn.size / part.size * Vector2::new(sign("flip_h"), sign("flip_v")))
            .translated(drawn.center());
        Some(Self {
            item: node.clone().cast(),
            texture,
            region: part.intersect(window).filter(|it| it.has_area())?,
            to_local,
        })
    }

    /// The sprite at a node path, or the one nearest to `user` that shows the texture at a file's path.
    pub fn named(scene: &Scene, source: &str, user: &Gd<Node>, near: Option<Vector2>) -> Result<Self> {
        if !source.contains("://") && (scene.node(source).is_ok() || !source.contains('.')) {
            let node = scene.node(source)?;
            return Self::of(&node, near).ok_or_else(|| {
                error!(
                    BadRequest,
                    "{source} ({}) is no Sprite2D, AnimatedSprite2D or TextureRect with a texture",
                    node.get_class()
                )
            });
        }
        let texture = super::sheet::texture(source)?;
        for top in
            std::iter::successors(Some(user.clone()), |node| node.get_parent()).take_while(|it| scene.contains(it))
        {
            let all = engine::branch(&top).into_iter().filter_map(|node| Self::of(&node, near));
            let mut showing: Vec<_> = all.filter(|shown| shown.texture == texture).collect();
            if showing.len() > 1 && showing[0].item.instance_id() != top.instance_id() {
                let paths = showing.iter().map(|shown| scene.path_of(&shown.item.clone().upcast()));
                bail!(BadRequest, "{source} is shown by {}; name one of them instead", list_some(paths, 6));
            }
            if !showing.is_empty() {
                return Ok(showing.swap_remove(0));
            }
        }
        bail!(NotFound, "no sprite in {} shows {source}, so its pixels have no place; add one first", scene.label())
    }
}

/// The image behind a texture, where the texture's corner is in it, and the part that can show.
fn unwrapped(texture: &Gd<Texture2D>) -> (Gd<Texture2D>, Vector2, Rect2) {
    let part = texture.clone().try_cast::<AtlasTexture>().ok().filter(|part| part.get_region().has_area());
    match part.and_then(|part| Some((part.get_atlas()?, part.get_region(), part.get_margin()))) {
        Some((atlas, region, margin)) => (atlas, region.position - margin.position, region),
        None => (texture.clone(), Vector2::ZERO, Rect2::new(Vector2::ZERO, texture.get_size())),
    }
}
