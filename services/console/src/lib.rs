//! The console.

pub struct Console;

impl Console {
    pub fn from_config(_: &tregua_config::Config) -> Result<Console, tregua_config::Error> {
        Ok(Console)
    }

    pub fn routes(self, _: tregua_store::Store) -> axum::Router {
        axum::Router::new()
    }
}
