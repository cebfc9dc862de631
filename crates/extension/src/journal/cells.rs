//! The cells of a TileMapLayer or a GridMap, and the record of painting them.

use geometry::lattice::Cell;
use godot::classes::{GridMap, TileMapLayer};
use godot::prelude::*;

use super::walk::Direction;
use super::{Change, Journal};

/// What a cell holds. A GridMap's item is the `source`, and its orientation the `alternative`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tile {
    pub source: i32,
    pub coords: [i32; 2],
    pub alternative: i32,
}

/// A GridMap is seen from above: a cell's row is its z, and its level its y.
#[derive(Clone)]
pub enum Board {
    Flat(Gd<TileMapLayer>),
    Solid(Gd<GridMap>),
}

impl Board {
    pub fn of(object: &Gd<Object>) -> Option<Self> {
        object.clone().try_cast().map(Self::Flat).or_else(|object| object.try_cast().map(Self::Solid)).ok()
    }

    pub fn get(&self, [x, row, level]: Cell) -> Option<Tile> {
        match self {
            Self::Flat(layer) => {
                let at = Vector2i::new(x, row);
                let source = Some(layer.get_cell_source_id(at)).filter(|source| *source >= 0)?;
                let coords = layer.get_cell_atlas_coords(at).to_array();
                Some(Tile { source, coords, alternative: layer.get_cell_alternative_tile(at) })
            }
            Self::Solid(grid) => {
                let at = Vector3i::new(x, level, row);
                let source = Some(grid.get_cell_item(at)).filter(|item| *item >= 0)?;
                Some(Tile { source, coords: [0; 2], alternative: grid.get_cell_item_orientation(at) })
            }
        }
    }

    pub fn put(&mut self, [x, row, level]: Cell, tile: Option<Tile>) {
        let Tile { source, coords, alternative } = tile.unwrap_or(Tile { source: -1, ..Tile::default() });
        match self {
            Self::Flat(layer) => {
                let cell = layer.set_cell_ex(Vector2i::new(x, row)).source_id(source);
                cell.atlas_coords(Vector2i::from_array(coords)).alternative_tile(alternative).done();
            }
            Self::Solid(grid) => {
                grid.set_cell_item_ex(Vector3i::new(x, level, row), source).orientation(alternative).done()
            }
        }
    }

    pub fn used(&self) -> Vec<Cell> {
        match self {
            Self::Flat(layer) => layer.get_used_cells().iter_shared().map(|at| [at.x, at.y, 0]).collect(),
            Self::Solid(grid) => grid.get_used_cells().iter_shared().map(|at| [at.x, at.z, at.y]).collect(),
        }
    }

    /// The node, and the property that stores its cells.
    pub fn storage(&self) -> (Gd<Object>, &'static str) {
        match self {
            Self::Flat(layer) => (layer.clone().upcast(), "tile_map_data"),
            Self::Solid(grid) => (grid.clone().upcast(), "data"),
        }
    }

    /// A layer would save its erased cells until its next update.
    fn drop_erased(&mut self) {
        if let Self::Flat(layer) = self {
            layer.update_internals();
        }
    }
}

pub struct Stroke {
    pub(super) object: Gd<Object>,
    /// Each with what it held and what it holds.
    cells: Vec<(Cell, Option<Tile>, Option<Tile>)>,
    /// All cells as they were stored, if some were erased: put back one by one, they would be saved in another order.
    stored: Option<Variant>,
}

impl Stroke {
    pub(super) fn replay(&self, direction: Direction) {
        let Some(mut board) = Board::of(&self.object) else { return };
        if let (Some(stored), Direction::Undo) = (&self.stored, direction) {
            let (mut object, property) = board.storage();
            object.call("clear", &[]);
            board.drop_erased();
            return object.set(property, stored);
        }
        let mut erases = false;
        for (cell, old, new) in &self.cells {
            let tile = *direction.ends(old, new).1;
            erases |= tile.is_none();
            board.put(*cell, tile);
        }
        if erases {
            board.drop_erased();
        }
    }
}

impl Journal {
    /// Gives distinct cells their tiles, and returns how many that changed.
    pub fn paint(&mut self, board: &Board, cells: impl IntoIterator<Item = (Cell, Option<Tile>)>) -> usize {
        let with_old = cells.into_iter().map(|(cell, new)| (cell, board.get(cell), new));
        let cells: Vec<_> = with_old.filter(|(_, old, new)| old != new).collect();
        let ((object, property), changed) = (board.storage(), cells.len());
        if changed == 0 {
            return 0;
        }
        // Painting a GridMap drops these.
        if crate::values::items(&object.get("baked_meshes")).is_some_and(|meshes| !meshes.is_empty()) {
            self.set(&object, &"baked_meshes".into(), &VarArray::new().to_variant());
        }
        let stored = cells.iter().any(|(.., new)| new.is_none()).then(|| object.get(property));
        let stroke = Stroke { object, cells, stored };
        stroke.replay(Direction::Redo);
        self.changes.push(Change::Cells(stroke));
        changed
    }
}
