//! The writer role.

pub struct Writer;

impl Writer {
    pub fn from_config(_: &tregua_config::Config) -> Result<Writer, tregua_config::Error> {
        Ok(Writer)
    }
}

pub async fn run(_: tregua_bus::Bus, _: Writer, _: usize, stop: tokio_util::sync::CancellationToken) {
    stop.cancelled().await;
}
