//! Spreads the coming and going of large subscenes over frames. They are [staged](crate::scene::staging) before they
//! appear, and [purged](crate::scene::removal) after they are gone, so no command, picture or recording can tell.
//!
//! A follower stages what its leader has announced, and holds that *prefetch* offstage until the command comes.

#[cfg(test)]
mod tests;

use super::{
    handlers::nodes,
    loads::{Arrival, Prepared},
    runtime::Engine,
    structure::SLICE_NODES,
};
use std::time::{Duration, Instant};
use vizir_formats::Result;

/// How long a prefetch may stay staged. Its command may have failed, and the renderer frees nothing meanwhile.
const PREFETCH_PATIENCE: Duration = Duration::from_secs(120);

impl Engine {
    /// Purges or stages one slice of nodes, or reveals the arrival. Returns whether there was any such work.
    pub(super) fn work_offstage(&mut self) -> bool {
        if self.state.scene.world.graph.retired_count() > 0 {
            self.state.scene.purge(SLICE_NODES);
        } else if let Some(mut arrival) = self.arrival.take() {
            match self.stage(&mut arrival) {
                Ok(true) => self.arrival = Some(arrival),
                Ok(false) if arrival.load.is_prefetch() && arrival.start.elapsed() < PREFETCH_PATIENCE => {
                    self.arrival = Some(arrival);
                    return false;
                }
                // If the command does come, it reads the scene again and reports any fault.
                _ if arrival.load.is_prefetch() => self.state.scene.world.graph.discard_staged(),
                staged => {
                    let result = staged.and_then(|_| self.finish(&arrival.load, arrival.prepared));
                    self.state.scene.world.graph.discard_staged();
                    self.report(&arrival.load, result);
                }
            }
        } else {
            return false;
        }
        let scene = &mut self.state.scene;
        scene.tlas.add_new_nodes(&scene.world);
        if let Some(Err(error)) = self.outputs.renderer.as_mut().map(|renderer| renderer.sync(scene)) {
            self.report_once(&error);
        }
        true
    }

    /// Stages the next slice of an arrival. Returns false if all of it is staged where it belongs.
    fn stage(&mut self, arrival: &mut Arrival) -> Result<bool> {
        let Arrival { load, prepared: Prepared { subscene, assets, .. }, providers, .. } = arrival;
        let scene = &mut self.state.scene;
        let staged = scene.world.graph.staged_nodes();
        if (1..subscene.node_count()).contains(&staged.len()) {
            scene.world.stage_more(&subscene.world, SLICE_NODES);
            return Ok(true);
        }
        // Commands may have given the parent's path to another node meanwhile.
        let parent = nodes::parent_for(&scene.world.graph, &load.add, subscene.name())?;
        scene.check_insertion(parent, subscene)?;
        match staged.first() {
            Some(&top) if scene.world.graph[top].parent() == Some(parent) => return Ok(false),
            Some(_) => scene.world.graph.discard_staged(),
            None => {
                scene.begin_staging(parent, subscene, &load.add);
                providers.extend(self.merge(assets.take()));
            }
        }
        Ok(true)
    }

    pub(super) fn has_prefetch_arrival(&self) -> bool {
        self.arrival.as_ref().is_some_and(|arrival| arrival.load.is_prefetch())
    }

    /// Takes a prefetch off the stage, to make way for a load whose command has come first.
    pub(super) fn unstage_prefetch(&mut self) {
        if let Some(arrival) = self.arrival.take_if(|arrival| arrival.load.is_prefetch()) {
            self.state.scene.world.graph.discard_staged();
            self.loads.put_back(arrival);
        }
    }

    /// Works offstage for as long as the pacer allows.
    pub(super) fn pace_offstage_work(&mut self) {
        if self.arrival.is_none() {
            self.arrival = self.loads.take_prefetched();
        }
        if self.arrival.is_none() && !self.state.scene.world.graph.has_offstage() {
            return self.pacer.rest();
        }
        let start = Instant::now();
        let deadline = self.pacer.deadline(start);
        while Instant::now() < deadline && self.work_offstage() {}
        self.pacer.charge(start.elapsed());
    }
}
