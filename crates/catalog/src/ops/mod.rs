//! The ops of an `edit` batch.

mod assets;
mod files;
mod generators;
mod graphs;
mod looks;
mod methods;
mod nodes;
mod settings;
mod sprites;
mod tiles;
mod timelines;

pub use assets::*;
pub use files::*;
pub use generators::*;
pub use graphs::*;
pub use looks::*;
pub use methods::*;
pub use nodes::*;
pub use settings::*;
pub use sprites::*;
pub use tiles::*;
pub use timelines::*;

entries! {
    enum Op by "op" {
        "add" => Add, Edit, everyday, r#"{"parent": ".", "name": "Coin", "type": "Area2D", "props": {"position": [96, 40]}, "groups": ["pickups"], "children": [{"name": "Shape", "type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D", "radius": 12}}}]}"#;
        "set" => Set, Edit, everyday, r#"{"node": "Coin", "props": {"position:x": 160, "modulate": "gold", "metadata/worth": 5}}"#;
        "remove" => Remove, Edit, everyday, r#"{"node": "OldCoin"}"#;
        "move" => Move, Edit, everyday, r#"{"node": "Coin", "parent": "Pickups", "index": 0}"#;
        "rename" => Rename, Edit, everyday, r#"{"node": "Coin", "name": "Gem"}"#;
        "duplicate" => Duplicate, Edit, everyday, r#"{"node": "Coin", "name": "Coin2", "props": {"position:x": 160}}"#;
        "change_type" => ChangeType, Edit, rare, r#"{"node": "Crate", "type": "RigidBody2D"}"#;
        "connect" => Connect, Edit, everyday, r#"{"node": "Coin", "signal": "body_entered", "to": ".", "method": "_on_coin_body_entered"}"#;
        "disconnect" => Disconnect, Edit, rare, r#"{"node": "Coin", "signal": "body_entered", "to": ".", "method": "_on_coin_body_entered"}"#;
        "pack" => Pack, Edit, everyday, r#"{"node": "Coin", "path": "res://coin.tscn"}"#;
        "make_local" => MakeLocal, Edit, rare, r#"{"node": "Coin"}"#;
        "call" => Call, Edit, rare, r#"{"node": "Path", "property": "curve", "method": "add_point", "args": [[100, 50]]}"#;
        "animate" => Animate, Edit, rare, r#"{"animation": "bob", "loop": true, "autoplay": true, "tracks": [{"path": "Coin:position:y", "ease": "in_out", "keys": [[0, 40], [0.5, 32], [1, 40]]}, {"path": "Coin", "keys": [["top", {"method": "sparkle", "args": [3]}]]}], "markers": {"top": 0.5}}"#;
        "retime" => Retime, Edit, rare, r#"{"animation": "intro", "start": 2, "end": 4, "to": 3, "scale": 0.5}"#;
        "lifetime" => Lifetime, Edit, rare, r#"{"add": {"instance": "res://laser.tscn", "props": {"position": [200, 90]}}, "start": 4, "end": 6.5, "layer": 1}"#;
        "sprite_frames" => SpriteFrames, Edit, rare, r#"{"node": "Hero/Sprite", "texture": "res://hero.png", "cell": [16, 16], "animations": {"idle": "0-3", "jump": {"frames": [8, 9], "fps": 6, "loop": false}}, "autoplay": "idle"}"#;
        "fit_collision" => FitCollision, Edit, rare, r#"{"node": "Hero", "shape": "capsule"}"#;
        "trace" => Trace, Edit, rare, r#"{"node": "Lake/Outline", "source": "Map", "seed": [120, 88]}"#;
        "tile_set" => TileSet, Edit, rare, r#"{"node": "Ground", "texture": "res://tiles.png", "cell": [16, 16], "terrains": {"grass": {"blocks": [[0, 0, 3, 3]]}}, "tiles": {"0-2,8-10,16-18": {"collision": "full"}, "5": {"collision": "alpha", "one_way": true, "data": {"damage": 2}}}}"#;
        "paint" => Paint, Edit, rare, r#"{"node": "Ground", "at": [0, 8], "legend": {"G": "grass", "=": 5}, "map": ["...==...", "GG....GG", "GGGGGGGG"]}"#;
        "mesh_library" => MeshLibrary, Edit, rare, r#"{"node": "Grid", "path": "res://blocks.tres", "source": "res://blocks.tscn", "collision": "box"}"#;
        "graph" => Graph, Edit, rare, r#"{"node": "Hero/Tree", "type": "StateMachine", "nodes": {"idle": {}, "move": {"type": "BlendSpace1D", "nodes": {"walk": {"at": 0}, "run": {"at": 1}}}}, "links": ["Start -> idle", {"from": "idle", "to": "move", "advance_condition": "moving", "xfade_time": 0.2}, "move -> idle"]}"#;
        "resource" => Resource, Edit, everyday, r#"{"path": "res://gold.tres", "type": "StandardMaterial3D", "props": {"albedo_color": "gold"}}"#;
        "write" => Write, Edit, everyday, r#"{"path": "res://coin.gd", "text": "extends Area2D\n"}"#;
        "patch" => Patch, Edit, everyday, r#"{"path": "res://player.gd", "old": "speed = 400", "new": "speed = 500"}"#;
        "move_file" => MoveFile, Edit, rare, r#"{"path": "res://coin.gd", "to": "res://pickups/coin.gd"}"#;
        "layout" => Layout, Edit, rare, r#"{"node": "HUD/Score", "preset": "top_right", "margin": 16}"#;
        "theme" => Theme, Edit, rare, r##"{"path": "res://ui.tres", "node": "Menu", "type": "Button", "colors": {"font_color": "gold"}, "styles": {"normal": {"bg_color": "#224", "corner_radius": 6}}}"##;
        "shape" => Shape, Edit, rare, r#"{"name": "Star", "outline": {"star": 5, "radius": [40, 16]}, "fill": ["gold", "orange"], "collision": "area", "props": {"position": [200, 100]}}"#;
        "generate" => Generate, Edit, rare, r#"{"pattern": "ring", "count": 8, "radius": 120, "from": [320, 180], "name": "Coins", "item": {"instance": "res://coin.tscn"}, "each": {"worth": "1 + i"}}"#;
        "import" => Import, Edit, rare, r#"{"source": "/home/me/Downloads/theme.ogg", "path": "res://music/", "options": {"loop": true}, "credit": {"title": "Theme", "link": "https://example.org/theme", "licence": "CC0"}}"#;
        "credits" => Credits, Edit, rare, r#"{"path": "res://CREDITS.md"}"#;
        "setting" => Setting, Edit, everyday, r#"{"name": "display/window/size/viewport_width", "value": 640}"#;
        "input" => Input, Edit, everyday, r#"{"name": "jump", "events": ["Space", "joy:a"]}"#;
        "layers" => Layers, Edit, rare, r#"{"kind": "2d_physics", "names": {"1": "World", "2": "Player"}}"#;
        "bus" => Bus, Edit, rare, r#"{"name": "Music", "volume_db": -6, "effects": [{"new": "AudioEffectReverb"}]}"#;
        "translate" => Translate, Edit, rare, r#"{"messages": {"PLAY": {"en": "Play", "fr": "Jouer"}}}"#;
        "autoload" => Autoload, Edit, everyday, r#"{"name": "Score", "path": "res://score.gd"}"#;
    }
}

impl Op {
    /// It may come as JSON text.
    pub fn from_json(json: &serde_json::Value) -> crate::Result<Self> {
        match json.as_str().map(serde_json::from_str) {
            Some(Ok(from_text)) => Self::decode(&from_text),
            _ => Self::decode(json),
        }
    }

    /// Whether it works on a scene's nodes, which puts its batch in that scene's undo history.
    pub fn needs_scene(&self) -> bool {
        !matches!(
            self,
            Self::Resource(_)
                | Self::Call(Call { path: Some(_), .. })
                | Self::Animate(Animate { player: None, path: Some(_), .. })
                | Self::Retime(Retime { player: None, path: Some(_), .. })
                | Self::SpriteFrames(SpriteFrames { node: None, .. })
                | Self::TileSet(TileSet { node: None, .. })
                | Self::MeshLibrary(MeshLibrary { node: None, .. })
                | Self::Graph(Graph { node: None, .. })
                | Self::Theme(Theme { node: None, .. })
                | Self::Layers(_)
                | Self::Bus(_)
                | Self::Translate(_)
                | Self::Import(_)
                | Self::Credits(_)
                | Self::Write(_)
                | Self::Patch(_)
                | Self::MoveFile(_)
                | Self::Setting(_)
                | Self::Input(_)
                | Self::Autoload(_)
        )
    }
}
