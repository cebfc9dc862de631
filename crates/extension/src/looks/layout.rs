//! The `layout` op.

use catalog::ops::{Layout, Place};
use catalog::value::Compound;
use catalog::{Result, bail, error};
use godot::builtin::Side;
use godot::classes::control::{GrowDirection, SizeFlags};
use godot::classes::notify::ContainerNotification;
use godot::classes::{Container, Control};
use godot::prelude::*;

use crate::engine;
use crate::ops::batch::Batch;
use crate::values::properties;

#[derive(Clone, Copy)]
enum Along {
    Begin,
    Middle,
    End,
    Fill,
}

fn axes(place: Place) -> [Along; 2] {
    use Along::{Begin, End, Fill, Middle};
    match place {
        Place::TopLeft => [Begin, Begin],
        Place::CenterTop => [Middle, Begin],
        Place::TopRight => [End, Begin],
        Place::CenterLeft => [Begin, Middle],
        Place::Center => [Middle, Middle],
        Place::CenterRight => [End, Middle],
        Place::BottomLeft => [Begin, End],
        Place::CenterBottom => [Middle, End],
        Place::BottomRight => [End, End],
        Place::LeftWide => [Begin, Fill],
        Place::TopWide => [Fill, Begin],
        Place::RightWide => [End, Fill],
        Place::BottomWide => [Fill, End],
        Place::VcenterWide => [Middle, Fill],
        Place::HcenterWide => [Fill, Middle],
        Place::FullRect => [Fill, Fill],
    }
}

pub fn layout(batch: &mut Batch, op: &Layout) -> Result<()> {
    let scene = batch.scene()?;
    let node = scene.stored_node(&op.node)?;
    let mut control =
        node.clone().try_cast::<Control>().map_err(|_| error!(BadRequest, "{} is not a Control", op.node))?;
    let margin = match op.margin[..] {
        [] => [0.0; 2],
        [both] => [both; 2],
        [x, y] => [x, y],
        _ => bail!(BadRequest, "\"margin\" is a number or [x, y]"),
    };
    let parent = node.get_parent().filter(|_| node != scene.root && !control.is_set_as_top_level());
    let is_contained = parent.as_ref().is_some_and(|parent| parent.is_class("Container"));
    if let Some(parent) = parent.as_ref().filter(|parent| parent.is_class("Node2D")) {
        bail!(
            BadRequest,
            "{} is under {}, a Node2D, which has no area to anchor to; move it under a CanvasLayer or a Control",
            op.node,
            parent.get_name()
        );
    }
    if is_contained && margin != [0.0; 2] {
        bail!(BadRequest, "{} is in a container, which gives no margins; put it in a MarginContainer", op.node);
    }
    batch.expose(&node)?;
    let object = node.clone().upcast();
    let before = properties::snapshot(&object);
    if is_contained {
        let [across, down] = axes(op.preset).map(|along| match along {
            Along::Begin => SizeFlags::SHRINK_BEGIN,
            Along::Middle => SizeFlags::EXPAND | SizeFlags::SHRINK_CENTER,
            Along::End => SizeFlags::EXPAND | SizeFlags::SHRINK_END,
            Along::Fill => SizeFlags::EXPAND_FILL,
        });
        control.set_h_size_flags(across);
        control.set_v_size_flags(down);
        op.size.inspect(|size| control.set_custom_minimum_size(Vector2::from_array(*size)));
    } else {
        anchor(&mut control, op, margin);
    }
    batch.journal.keep_state(&object, before);

    let top = std::iter::successors(Some(node.clone()), |node| {
        node.get_parent().filter(|parent| parent.is_class("Container"))
    })
    .last();
    for mut container in
        engine::branch(&top.unwrap_or(node.clone())).into_iter().filter_map(|it| it.try_cast::<Container>().ok())
    {
        container.notify(ContainerNotification::SORT_CHILDREN);
    }
    if !is_contained && !control.get_parent_area_size().to_array().iter().all(|side| *side > 0.0) {
        batch.warn(format!(
            "the parent of {} has no size, so there is nothing to anchor to; lay it out as full_rect",
            op.node
        ));
    }
    batch.say(|| format!("laid out {} at {}", scene.path_of(&node), rect_text(control.get_global_rect())));
    Ok(())
}

fn anchor(control: &mut Gd<Control>, op: &Layout, margin: [f32; 2]) {
    let size = op
        .size
        .map_or(control.get_size(), Vector2::from_array)
        .coord_max(control.get_combined_minimum_size())
        .to_array();
    if control.get("layout_mode") == 0.to_variant() {
        control.set("layout_mode", &1.to_variant());
    }
    for (axis, sides) in [[Side::LEFT, Side::RIGHT], [Side::TOP, Side::BOTTOM]].into_iter().enumerate() {
        let (length, gap) = (size[axis], margin[axis]);
        let (anchors, offsets, grow) = match axes(op.preset)[axis] {
            Along::Begin => ([0.0, 0.0], [gap, gap + length], GrowDirection::END),
            Along::Middle => ([0.5, 0.5], [-length / 2.0, length / 2.0], GrowDirection::BOTH),
            Along::End => ([1.0, 1.0], [-gap - length, -gap], GrowDirection::BEGIN),
            Along::Fill => ([0.0, 1.0], [gap, 0.0 - gap], GrowDirection::BOTH),
        };
        sides.into_iter().zip(anchors).for_each(|(side, anchor)| control.set_anchor(side, anchor));
        sides.into_iter().zip(offsets).for_each(|(side, offset)| control.set_offset(side, offset));
        if axis == 0 { control.set_h_grow_direction(grow) } else { control.set_v_grow_direction(grow) }
    }
}

/// `[x,y,width,height]` in whole pixels.
pub fn rect_text(rect: Rect2) -> String {
    Compound::Rect2
        .write([rect.position, rect.size].map(|part| part.round().to_array().map(f64::from)).as_flattened())
        .to_string()
}
