//! `estragon allow`

use std::path::PathBuf;

use catalog::{Consent, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
pub struct Allow {
    /// What to allow [default: list what is allowed]
    #[arg(value_parser = consent_parser())]
    what: Vec<Consent>,
    /// Take the consent back
    #[arg(long, requires = "what")]
    revoke: bool,
    /// The project [default: the one around the working directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

fn consent_parser() -> impl TypedValueParser<Value = Consent> {
    let names = Consent::ALL.map(|consent| PossibleValue::new(consent.name()).help(consent.about()));
    PossibleValuesParser::new(names)
        .map(|name| Consent::ALL.into_iter().find(|it| it.name() == name).expect("a listed name"))
}

impl Allow {
    pub fn run(self) -> Result<()> {
        let target = crate::init::target(self.project.as_deref())?;
        let mut permissions = target.permissions()?;
        if !self.what.is_empty() {
            permissions.consents.retain(|consent| !self.what.contains(consent));
            permissions.consents.extend(self.what.iter().filter(|_| !self.revoke));
            target.permit(&permissions)?;
        }
        println!("In {}, on this device, the AI", target.project.root().display());
        for consent in Consent::ALL {
            let may = if permissions.consents.contains(&consent) { "may" } else { "must ask to" };
            println!("  {consent:<16} {may} {}", consent.about());
        }
        if !permissions.consents.is_empty() {
            println!("Such code runs with your full rights. `estragon allow --revoke WHAT` takes a consent back.");
        }
        Ok(())
    }
}
