//! The `paint` op.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use catalog::ops::Paint;
use catalog::{Result, bail, count, error, list_some};
use geometry::lattice::{self, Cell, EMPTY};
use godot::classes::TileMapLayer;
use godot::prelude::*;
use serde_json::json;

use super::brush::{self, Brush};
use crate::journal::cells::{Board, Tile};
use crate::ops::Batch;

const MOST_CELLS: usize = 1_000_000;
/// Godot weighs every pattern for each cell of a terrain, and for each of its neighbours.
const MOST_TERRAIN_CELLS: usize = 20_000;

pub fn cell(board: &Board, given: &[i16]) -> Result<Cell> {
    match (board, given) {
        (Board::Flat(_), &[x, y]) => Ok([x.into(), y.into(), 0]),
        (Board::Solid(_), &[x, y, z]) => Ok([x, z, y].map(i32::from)),
        (Board::Flat(_), _) => bail!(BadRequest, "a cell of a TileMapLayer is [x, y], not {given:?}"),
        (Board::Solid(_), _) => bail!(BadRequest, "a cell of a GridMap is [x, y, z], not {given:?}"),
    }
}

/// Its first cell and its size.
pub fn rect(board: &Board, given: &[i16]) -> Result<(Cell, Cell)> {
    let (first, size) = given.split_at(given.len() / 2);
    match (cell(board, first), cell(board, size)) {
        (Ok(first), Ok([x, y, levels])) if size.iter().all(|side| *side > 0) => Ok((first, [x, y, levels.max(1)])),
        _ => bail!(
            BadRequest,
            "\"rect\" is [x, y, width, height], in a GridMap [x, y, z, width, height, depth], with sizes above 0"
        ),
    }
}

/// As a call gives it.
pub fn spell(board: &Board, [x, row, level]: Cell) -> Vec<i32> {
    if matches!(board, Board::Flat(_)) { vec![x, row] } else { vec![x, level, row] }
}

/// `rect [0,0,20,12] (320x192 px)`
pub fn extent(board: &Board) -> Option<String> {
    let (first, size) = match board {
        Board::Flat(layer) => {
            let Rect2i { position, size } = Some(layer.get_used_rect()).filter(|rect| rect.has_area())?;
            ([position.x, position.y, 0], [size.x, size.y, 1])
        }
        Board::Solid(_) => lattice::bounds(board.used())?,
    };
    let cell = match board {
        Board::Flat(layer) => layer.get_tile_set().map(|set| format!("{} px", json!(set.get_tile_size().to_array()))),
        Board::Solid(grid) => Some(format!("{} m", json!(grid.get_cell_size().to_array()))),
    };
    let each = cell.map(|cell| format!(" of cells {cell}")).unwrap_or_default();
    Some(format!("rect {}{each}", json!([spell(board, first), spell(board, size)].concat())))
}

/// Each cell that the op names, once, with the last brush that it gives it.
fn plan(board: &Board, op: &Paint) -> Result<Vec<(Cell, Brush)>> {
    let too_large = || error!(TooLarge, "one op paints at most {MOST_CELLS} cells");
    let mut legend = HashMap::from([(EMPTY, Brush::Plain(None))]);
    for (key, json) in op.legend.iter() {
        let symbol = key.parse().map_err(|_| error!(BadRequest, "the legend's key \"{key}\" is not one character"))?;
        legend.insert(symbol, brush::read(board, json).map_err(|error| error.at(format!("legend \"{key}\"")))?);
    }
    let mut planned = Vec::new();
    let [x, y, level] = op.at.as_deref().map_or(Ok([0; 3]), |at| cell(board, at))?;
    for (row, down) in op.map.iter().flat_map(|text| text.lines().chain(text.is_empty().then_some(""))).zip(0..) {
        for (symbol, across) in row.chars().zip(0..) {
            match legend.get(&symbol) {
                Some(brush) => planned.push(([x + across, y + down, level], *brush)),
                None if symbol == ' ' => {}
                None => bail!(BadRequest, "{symbol:?} in row {down}, column {across} of \"map\" is not in \"legend\""),
            }
            if planned.len() > MOST_CELLS {
                return Err(too_large());
            }
        }
    }
    let parts = [!planned.is_empty(), op.rect.is_some(), !op.line.is_empty(), !op.cells.is_empty()];
    match (&op.tile, parts[1..].contains(&true)) {
        (None, true) => bail!(BadRequest, "\"rect\", \"line\" and \"cells\" need \"tile\"; null erases"),
        (Some(tile), false) if !tile.is_null() => bail!(BadRequest, "\"tile\" needs \"rect\", \"line\" or \"cells\""),
        (_, false) if op.map.is_empty() && !op.clear => {
            bail!(BadRequest, "give \"map\", \"rect\", \"line\", \"cells\" or \"clear\"")
        }
        (Some(tile), true) => {
            let brush = brush::read(board, tile).map_err(|error| error.at("tile"))?;
            let cells = |given: &[Vec<i16>]| given.iter().map(|it| cell(board, it)).collect::<Result<Vec<_>>>();
            let (rect, corners) = (op.rect.as_deref().map(|it| rect(board, it)).transpose()?, cells(&op.line)?);
            let filled = rect.into_iter().flat_map(|(first, size)| lattice::filled(first, size));
            let lines = corners.windows(2).flat_map(|ends| lattice::line(ends[0], ends[1]).skip(1));
            let all = filled.chain(corners.first().copied()).chain(lines).chain(cells(&op.cells)?);
            planned.extend(all.take(MOST_CELLS + 1).map(|cell| (cell, brush)));
        }
        _ => {}
    }
    if planned.len() > MOST_CELLS {
        return Err(too_large());
    }
    if planned.iter().any(|(cell, _)| cell.iter().any(|at| *at > i16::MAX.into())) {
        bail!(BadRequest, "Godot stores cells from {} to {} only", i16::MIN, i16::MAX);
    }
    // A map or a rectangle alone cannot name a cell twice.
    if parts[2] || parts[3] || (parts[0] && parts[1]) {
        let mut seen = HashSet::new();
        planned.reverse();
        planned.retain(|(cell, _)| seen.insert(*cell));
        planned.reverse();
    }
    Ok(planned)
}

pub fn paint(batch: &mut Batch, op: &Paint) -> Result<()> {
    let scene = batch.scene()?;
    let node = scene.stored_node(&op.node)?;
    let label = scene.path_of(&node);
    let board = Board::of(&node.clone().upcast());
    let board = board
        .ok_or_else(|| error!(BadRequest, "{label} is a {}, not a TileMapLayer or a GridMap", node.get_class()))?;
    let planned = plan(&board, op).map_err(|error| error.at(&label))?;
    let mut terrains = BTreeMap::<Brush, Vec<Cell>>::new();
    let mut plain = Vec::with_capacity(planned.len());
    for (cell, brush) in planned {
        match brush {
            Brush::Plain(tile) => plain.push((cell, tile)),
            _ => terrains.entry(brush).or_default().push(cell),
        }
    }
    if terrains.values().map(Vec::len).sum::<usize>() > MOST_TERRAIN_CELLS {
        bail!(
            TooLarge,
            "one op paints at most {MOST_TERRAIN_CELLS} cells of terrain; fill the inside with a plain tile"
        );
    }
    let cleared =
        if op.clear { batch.journal.paint(&board, board.used().into_iter().map(|cell| (cell, None))) } else { 0 };
    let mut changed = batch.journal.paint(&board, plain);
    if let (Board::Flat(layer), false) = (&board, terrains.is_empty()) {
        let fitted = fit_terrains(batch, layer, &terrains);
        changed += batch.journal.paint(&board, fitted);
    }
    if cleared + changed > 0 {
        batch.expose(&node)?;
    }
    batch.say(|| {
        let cleared = if op.clear { format!("cleared {cleared} and ") } else { String::new() };
        let extent = extent(&board).map_or("it is empty".into(), |extent| format!("it spans {extent}"));
        format!("{cleared}changed {} of {label}; {extent}", count(changed, "cell"))
    });
    Ok(())
}

/// The tiles that Godot picks for `terrains` and their neighbours, worked out on a spare layer.
fn fit_terrains(
    batch: &mut Batch,
    layer: &Gd<TileMapLayer>,
    terrains: &BTreeMap<Brush, Vec<Cell>>,
) -> Vec<(Cell, Option<Tile>)> {
    // In some layouts a neighbour is two rows away. Godot changes neighbours, and reads theirs.
    let widen = |cells: &BTreeSet<Cell>| -> BTreeSet<Cell> {
        let along = |cells: &BTreeSet<Cell>, [x, y]: [i32; 2]| {
            cells.iter().flat_map(|at| (-2..=2).map(move |step| [at[0] + step * x, at[1] + step * y, 0])).collect()
        };
        along(&along(cells, [1, 0]), [0, 1])
    };
    let asked: BTreeSet<Cell> = terrains.values().flatten().copied().collect();
    let (reach, board, set) = (widen(&asked), Board::Flat(layer.clone()), layer.get_tile_set().unwrap_or_default());
    let mut spare = TileMapLayer::new_alloc();
    spare.set_tile_set(&set);
    let mut copy = Board::Flat(spare.clone());
    widen(&reach).into_iter().for_each(|cell| copy.put(cell, board.get(cell)));
    let coords = |[x, y, _]: &Cell| Vector2i::new(*x, *y);
    let held = |layer: &Gd<TileMapLayer>, cell: &Cell| {
        let tile = Board::Flat(layer.clone()).get(*cell).filter(|tile| set.has_source(tile.source))?;
        let is_there = set.get_source(tile.source)?.has_tile(Vector2i::from_array(tile.coords));
        let data = is_there.then(|| layer.get_cell_tile_data(coords(cell)))??;
        Some((data.get_terrain_set(), data.get_terrain()))
    };
    for (brush, cells) in terrains {
        let wanted: BTreeSet<_> = match *brush {
            Brush::Terrain(group, index) => [(group, index)].into(),
            _ => {
                cells.iter().filter_map(|cell| held(layer, cell)).filter(|it| it.0 >= 0).map(|it| (it.0, -1)).collect()
            }
        };
        for (group, index) in wanted {
            let cells: Array<Vector2i> = cells.iter().map(coords).collect();
            spare.set_cells_terrain_connect_ex(&cells, group, index).ignore_empty_terrains(false).done();
        }
        cells.iter().filter(|_| *brush == Brush::Bare).for_each(|cell| copy.put(*cell, None));
    }
    let missed = terrains.iter().flat_map(|(brush, cells)| cells.iter().map(move |cell| (brush, cell)));
    let missed = missed.filter(
        |(brush, cell)| matches!(brush, Brush::Terrain(group, index) if held(&spare, cell) != Some((*group, *index))),
    );
    let strayed = reach.difference(&asked).filter(|cell| board.get(**cell).is_some() != copy.get(**cell).is_some());
    let odd: Vec<_> = missed.map(|(_, cell)| cell).chain(strayed).map(|cell| json!(spell(&board, *cell))).collect();
    if !odd.is_empty() {
        batch.warn(format!(
            "the terrain has no tile for some of these shapes, so Godot filled or left out {}; give it tiles with the missing \"joins\"",
            list_some(odd, 6)
        ));
    }
    let is_stored = |cell: &Cell| cell.iter().all(|at| i16::try_from(*at).is_ok());
    let fitted = reach.into_iter().filter(is_stored).map(|cell| (cell, copy.get(cell))).collect();
    spare.free();
    fitted
}
