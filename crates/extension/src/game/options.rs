//! `game options`: how games are started, remembered for the project on this device.

use catalog::tools::game::UserData;
use catalog::{Error, Props, Reply, Result, bail, error, suggest};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::session::session;

const FILE: &str = "game";

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub live_link: bool,
    /// Nothing for as the editor is.
    pub headless: Option<bool>,
    pub max_fps: Option<u16>,
    pub size: Option<[u16; 2]>,
    pub user_data: UserData,
    pub halt_on_error: bool,
    pub collisions: bool,
    pub navigation: bool,
    pub paths: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            live_link: true,
            headless: None,
            max_fps: None,
            size: None,
            user_data: UserData::Copy,
            halt_on_error: false,
            collisions: false,
            navigation: false,
            paths: false,
        }
    }
}

pub fn load() -> Result<Options> {
    session().project_home.load(FILE).map_err(|cause| Error::io("the game's options", &cause))
}

pub fn change(given: &Props) -> Result<Reply> {
    let as_map = |options: Options| serde_json::json!(options).as_object().cloned().unwrap_or_default();
    let (mut all, defaults): (Map<_, _>, _) = (as_map(load()?), as_map(Options::default()));
    for (name, value) in given.iter() {
        let Some(default) = defaults.get(name) else {
            let known = catalog::list_some(defaults.keys(), 20);
            bail!(BadRequest, "no option \"{name}\" among {known}{}", suggest(name, defaults.keys()));
        };
        all.insert(name.clone(), if value.is_null() { default } else { value }.clone());
        let options =
            Options::deserialize(Value::from(all.clone())).map_err(|cause| error!(BadRequest, "{name}: {cause}"))?;
        if options.size.is_some_and(|size| size.iter().any(|side| !(64..=8192).contains(side))) {
            bail!(BadRequest, "each side of \"size\" must be from 64 to 8192");
        }
    }
    if given.is_empty() {
        return Ok(Reply::text(Value::from(all).to_string()));
    }
    session().project_home.store(FILE, &all).map_err(|cause| Error::io("the game's options", &cause))?;
    Ok(Reply::text(format!("{}\nlive_link holds at once, the others from the next start.", Value::from(all))))
}
