//! The `edit` tool.

use serde_json::Value;

use crate::ops::Op;
use crate::{Effect, Entry, Props, Result, bail, decode, entry, limits};

arguments! {
    /// Change the project. The ops run in order as one undo step, all or nothing.
    ///
    /// A batch edits one scene, and any files, resources and settings. The reply gives what the engine holds
    /// afterwards. Files and settings reach the disk at once; scenes and changed resources wait for a save.
    struct Batch {
        /// What to do.
        #[schemars(with = "Vec<Props>")]
        ops: Vec<Value>,
        /// Names the undo step.
        caption: Option<String>,
        /// Default: the open scene.
        scene: Option<String>,
        /// Save the scene and changed resources afterwards.
        #[serde(default)]
        save: bool,
        /// Try the ops, then take them back.
        #[serde(default)]
        dry_run: bool,
        /// Consecutive batches with the same task name make one undo step.
        task: Option<String>,
        /// A batch repeated with the same key is applied once.
        key: Option<String>,
    }
}

#[derive(Clone, Debug)]
pub struct Edit {
    /// Everything but the ops, which are decoded into `ops`.
    pub batch: Batch,
    pub ops: Vec<Op>,
}

impl Edit {
    pub const ENTRIES: &[Entry] = &[Entry {
        name: "edit",
        effect: Effect::Edit,
        everyday: true,
        example: r#"{"caption": "Add a coin", "save": true, "ops": [{"op": "add", "name": "Coin", "type": "Area2D"}]}"#,
        schema: entry::schema_of::<Batch>,
    }];

    pub(crate) fn decode(arguments: &Value) -> Result<Self> {
        let mut batch: Batch = decode::arguments(&Self::ENTRIES[0], "action", arguments)?;
        let ops = std::mem::take(&mut batch.ops);
        if ops.is_empty() {
            bail!(BadRequest, "\"ops\" is empty; to save, call editor save");
        }
        if ops.len() > limits::OPS {
            bail!(TooLarge, "a batch holds at most {} ops; split it, and join the parts with \"task\"", limits::OPS);
        }
        let numbered =
            ops.iter().zip(1..).map(|(op, n)| Op::from_json(op).map_err(|error| error.at(format!("op {n}"))));
        Ok(Self { ops: numbered.collect::<Result<_>>()?, batch })
    }

    pub fn name(&self) -> &'static str {
        "edit"
    }

    pub fn effect(&self) -> Effect {
        self.ops.iter().map(Op::effect).max().unwrap_or(Effect::Edit)
    }
}
