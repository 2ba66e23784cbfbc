//! Writes a building of 100 furnished rooms with a walk through it, on which `docs/portals.md` measures.

mod building;

fn main() -> std::io::Result<()> {
    let folder = std::env::args().nth(1).unwrap_or_else(|| "offices".into());
    std::fs::create_dir_all(&folder)?;
    building::write(folder.as_ref())?;
    println!("wrote {folder}; try: vizir play {folder}");
    Ok(())
}
