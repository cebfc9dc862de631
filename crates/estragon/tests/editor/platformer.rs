//! Replays `examples/platformer`.

use std::path::Path;

use image::{Rgba, RgbaImage};
use serde_json::Value;

use crate::harness::{Editor, Godot, Project};
use crate::timelines::assert_has;

const CALLS: &str = include_str!("../../../../examples/platformer/calls.json");

const CLEAR: [u8; 4] = [0; 4];
const GRASS: [u8; 4] = [70, 190, 70, 255];
const GOLD: [u8; 4] = [255, 210, 40, 255];
const SHIRT: [u8; 4] = [220, 40, 60, 255];

fn tiles(x: u32, y: u32) -> [u8; 4] {
    let (column, row, x, y) = (x / 16, y / 16, x % 16, y % 16);
    let is_edge = |cell, pixel| (pixel == 0 && matches!(cell, 0 | 3)) || (pixel == 15 && matches!(cell, 2 | 3));
    match (column, row) {
        (0, 4) if y < 5 => [190, 140, 80, 255],
        (1, 4) if (x as f32 - 7.5).hypot(y as f32 - 7.5) < 5.0 => GOLD,
        (_, 4) => CLEAR,
        (_, 0 | 3) if y < 4 + x % 3 => GRASS,
        _ if is_edge(column, x) || is_edge(row, y) || (x * 7 + y * 5) % 23 == 0 => [80, 50, 30, 255],
        _ => [135, 90, 55, 255],
    }
}

fn hero(x: u32, y: u32) -> [u8; 4] {
    let (frame, x) = ((x / 16) as usize, x % 16);
    let (bob, stride) = ([0, 1, 0, 1, 0, 1, 0][frame], [1, 1, 3, 1, 0, 2, 4][frame]);
    match (x, y.saturating_sub(bob)) {
        (9, 3) => [20, 20, 20, 255],
        (5..=10, 1..=5) => [250, 200, 160, 255],
        (4..=11, 6..=10) => SHIRT,
        (_, 11..) if [6 - stride, 7 - stride, 8 + stride, 9 + stride].contains(&x) => [30, 40, 110, 255],
        _ => CLEAR,
    }
}

#[test]
fn the_platformer_is_built_and_won() {
    let project = Project::new(&[]);
    RgbaImage::from_fn(64, 80, |x, y| Rgba(tiles(x, y))).save(project.path("tiles.png")).unwrap();
    RgbaImage::from_fn(112, 16, |x, y| Rgba(hero(x, y))).save(project.path("hero.png")).unwrap();
    let editor = Editor::open(project, Godot::windowed);
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("platformer");
    std::fs::create_dir_all(&kept).unwrap();

    let calls: Vec<(String, Value)> = serde_json::from_str(CALLS).unwrap();
    assert!(calls.len() < 15);
    let mut last = None;
    for ((tool, arguments), number) in calls.into_iter().zip(1..) {
        if tool.starts_with("edit") {
            let reply = editor.call(&tool, arguments);
            assert!(!reply.contains("\n! "), "{reply}");
        } else {
            let (_, picture) = last.insert(editor.client.picture(&tool, arguments));
            picture.save(kept.join(format!("call_{number}.png"))).unwrap();
        }
    }
    editor.files().iter().for_each(|(name, bytes)| std::fs::write(kept.join(name), bytes).unwrap());

    let (verdict, picture) = last.unwrap();
    assert_has(&verdict, "PASSED");
    for color in [GRASS, GOLD, SHIRT] {
        let is_like = |pixel: &&image::Rgb<u8>| (0..3).all(|channel| pixel[channel].abs_diff(color[channel]) < 30);
        assert!(picture.pixels().filter(is_like).count() > 50, "the playtest's pictures lack {color:?}");
    }
}
