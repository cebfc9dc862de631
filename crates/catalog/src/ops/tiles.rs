//! Ops for tile maps and grid maps.

use serde_json::Value;

use crate::Props;

choice! {
    enum Solid { Box, Convex, Trimesh }
}

arguments! {
    /// Make or change a TileSet from a tile atlas, with collision, terrains (autotiles) and custom data.
    ///
    /// A new atlas gets a tile for each cell that is not blank. Cells are numbered from 0 in reading order, as
    /// `view asset` shows them on the image. What is not named is kept. `inspect get` prints a tileset in this form.
    struct TileSet {
        /// The TileMapLayer.
        node: Option<String>,
        /// A TileSet file to make or change; `node` then uses it. Default: the node's own tileset.
        path: Option<String>,
        /// The atlas's image. One that the tileset lacks is added as a further source.
        texture: Option<String>,
        /// A cell's `[width, height]` in pixels. Default: detected.
        cell: Option<[u16; 2]>,
        /// Pixels before the first cell, `[x, y]`.
        margin: Option<[u16; 2]>,
        /// Pixels between cells, `[x, y]`.
        separation: Option<[u16; 2]>,
        /// The source to change. Default: the one with `texture`, else the first.
        source_id: Option<u16>,
        /// By cell numbers (`"5"`, `"0-3,8"`, `"*"` for all, `"5/1"` for an alternative): `null` to delete, or an
        /// object of `collision` (`"full"`, `"alpha"` to trace its pixels, `null`, or one or more polygons in pixels
        /// from the tile's top left), `one_way`, `physics_layer` (default 0), `navigation` and `occluder` (like
        /// `collision`), `terrain`, `joins` (`"all"`, the neighbours with the same terrain as `["left", "top_right"]`,
        /// or `{"left": "sand"}`), `data` (custom data by name), `size` in cells, `frames` and `fps` to animate it, and
        /// any TileData property, such as `z_index`.
        #[serde(default)]
        tiles: Props,
        /// By name: `null` to delete, or an object of `blocks` (rectangles of cells `[column, row, width, height]`,
        /// each drawn as one patch, from which the tiles' `joins` follow), `match` (`sides`, the default, `corners` or
        /// `corners_and_sides`), `set` (default 0) and `color`.
        #[serde(default)]
        terrains: Props,
        /// Custom data layers by name: a type such as `"float"`, or `null` to delete. A tile's `data` makes one too.
        #[serde(default)]
        data: Props,
        /// Scenes to paint as tiles.
        #[serde(default)]
        scenes: Vec<String>,
        /// The TileSet's properties, such as `tile_shape` or `physics_layer_0/collision_layer`.
        #[serde(default)]
        props: Props,
    }

    /// Paint or erase cells of a TileMapLayer or GridMap: a level as a text map, rectangles, lines or terrain.
    ///
    /// In a tilemap a tile is its cell's number in the first atlas, its atlas coordinates `[x, y]`, a terrain's name,
    /// a scene's path, or `{"tile": 5, "source_id": 1, "alternative": 2, "flip_h": true, "flip_v": true, "transpose":
    /// true}`. In a GridMap of voxels it is an item's name or id, or `{"tile": "Wall", "turn": 90}` (degrees about y;
    /// or `orientation`, 0 to 23). `null` erases, and `{"terrain": null}` also fits the terrain around. A cell is
    /// `[x, y]`, in a GridMap `[x, y, z]`. `inspect get` prints the cells in this form.
    struct Paint {
        /// The TileMapLayer or GridMap.
        node: String,
        /// Rows of text with a character for each cell. `.` erases and a space leaves the cell as it is. In a GridMap
        /// it is one level seen from above: columns are x, and rows z.
        #[serde(default)]
        map: Vec<String>,
        /// The tile that each character of `map` stands for.
        #[serde(default)]
        legend: Props,
        /// The cell of the map's first character. Default: the origin.
        at: Option<Vec<i16>>,
        /// What `rect`, `line` and `cells` are painted with, after `map`.
        #[serde(default, deserialize_with = "present")]
        tile: Option<Value>,
        /// `[x, y, width, height]`; in a GridMap `[x, y, z, width, height, depth]`.
        rect: Option<Vec<i16>>,
        /// Cells to join with straight lines.
        #[serde(default)]
        line: Vec<Vec<i16>>,
        /// Single cells.
        #[serde(default)]
        cells: Vec<Vec<i16>>,
        /// Erase everything first.
        #[serde(default)]
        clear: bool,
    }

    /// Make or change the MeshLibrary of a GridMap, from a scene or model.
    ///
    /// As in the editor's export, each MeshInstance3D becomes an item of its name, with the shapes of its
    /// StaticBody3D and the mesh of its NavigationRegion3D. An item that exists keeps its id, so painted cells stay.
    struct MeshLibrary {
        /// The GridMap.
        node: Option<String>,
        /// A MeshLibrary file to make or change; `node` then uses it. Default: the node's own library.
        path: Option<String>,
        /// The scene or model to take items from, or a branch of this scene.
        source: Option<String>,
        /// By name: `null` to delete, or an object of `mesh`, `mesh_transform`, `mesh_cast_shadow`, `navigation_mesh`
        /// and `navigation_layers`.
        #[serde(default)]
        items: Props,
        /// A shape to fit to each of these items that has none.
        collision: Option<Solid>,
        /// Keep each mesh's own transform in `source`, instead of centring it on the cell.
        #[serde(default)]
        keep_transforms: bool,
    }
}

/// Tells `null` from a missing argument.
fn present<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    serde::Deserialize::deserialize(input).map(Some)
}
