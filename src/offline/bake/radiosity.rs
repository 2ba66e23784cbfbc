//! Solves for the light at every site.
//!
//! A few rays from each site stand for its form factors, and light is passed along them until it settles. Many more
//! rays then gather from that result, which averages its noise away.

use super::{
    gather::Sources,
    journal::{Halt, Journal},
    seals::{Seals, Surroundings},
    sites::{self, Site},
};
use bytemuck::{Pod, Zeroable};
use glam::Vec3A;
use rayon::prelude::*;

/// The rays that stand for a site's form factors.
pub const LINKS: u32 = 16;
/// Bounces end when one adds less than this share of all light.
const SETTLED: f64 = 1e-4;
const MAX_BOUNCES: usize = 200;

/// What the first rays tell of a site.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Survey {
    /// From the baked lamps, and from those that stay live.
    lamps: [[f32; 3]; 2],
    /// Roughly, from glowing surfaces and the sky.
    rest: [f32; 3],
    around: Surroundings,
    /// The site that each ray strikes, with the share that gets through in the top byte.
    links: [u32; LINKS as usize],
}

pub struct Radiosity<'a> {
    sources: &'a Sources<'a>,
    surveys: Vec<Survey>,
    around: Vec<Surroundings>,
    /// The light that each site gives back.
    pub given: Vec<Vec3A>,
}

fn survey(sources: &Sources, site: &Site, seed: u64) -> Survey {
    let (mut survey, Sources { space, sites, .. }, from) = (Survey::zeroed(), sources, site.point.position);
    if !site.is_lit {
        return survey;
    }
    let mut spread = Vec::new();
    for (way, other) in (0..8).filter_map(|way| Some((way, sites.list[sites.neighbour(site, way)?].point.position))) {
        let is_open = space.is_open(from, other, |face| sites::chart_of(space.atlas, face) != site.chart);
        *if is_open { &mut survey.around.open } else { &mut survey.around.walled } |= 1 << way;
        // On a bulging surface the line between two sites runs inside.
        let shift = (other - from) * 0.3;
        let is_corner = !sites::AROUND[way].contains(&0);
        spread.extend(
            (is_open && is_corner).then(|| from + shift - site.point.flat * shift.dot(site.point.flat).min(0.0)),
        );
    }
    survey.lamps = sources.lamps(&site.point, &spread).map(Into::into);
    let mut links = survey.links.iter_mut();
    let found = sources.gather(&site.point, LINKS, seed, |struck, clear| {
        let share = (clear.element_sum() * 85.0).round() as u32;
        links.next().into_iter().for_each(|link| *link = struck as u32 | share << 24);
    });
    (survey.rest, survey.around.backs) = ((found.glow + found.sky).into(), found.backs);
    survey
}

impl<'a> Radiosity<'a> {
    pub fn solve(sources: &'a Sources, journal: &mut Journal) -> Result<Self, Halt> {
        let sites = sources.sites;
        let surveys = journal.map(sites.list.len(), 2 * LINKS, |at| survey(sources, &sites.list[at], at as u64))?;
        let around: Vec<_> = surveys.iter().map(|survey| survey.around).collect();
        // A crack may be dark for good reason, and must then give no light back.
        let seals = Seals::new(sites, &around, Surroundings::is_buried);
        let mut solved = Self { sources, given: vec![Vec3A::ZERO; surveys.len()], surveys, around };

        let mut before = 0.0;
        for _ in 0..MAX_BOUNCES {
            let arriving = |Survey { lamps: [baked, live], rest, links, .. }: &Survey| {
                let linked = links.iter().map(|link| solved.given[*link as usize & 0xff_ffff] * (link >> 24) as f32);
                Vec3A::from(*baked)
                    + Vec3A::from(*live)
                    + Vec3A::from(*rest)
                    + linked.sum::<Vec3A>() / (255 * LINKS) as f32
            };
            let mut light: Vec<Vec3A> = solved.surveys.par_iter().map(arriving).collect();
            seals.apply(&mut light);
            solved.given = light.into_iter().zip(&sites.list).map(|(light, site)| light * site.albedo).collect();
            let total: f64 = solved.given.iter().map(|light| f64::from(light.element_sum())).sum();
            journal.tell()?;
            if total - std::mem::replace(&mut before, total) <= SETTLED * total {
                break;
            }
        }
        Ok(solved)
    }

    /// Whether a site is in the open, with nothing between it and its neighbours.
    pub fn is_clear(&self, site: usize) -> bool {
        self.around[site].walled == 0 && !self.around[site].is_buried()
    }

    /// The light at each site, from so many rays.
    pub fn light(&self, rays: u32, journal: &mut Journal) -> Result<Vec<Vec3A>, Halt> {
        let sites = &self.sources.sites.list;
        let gathered: Vec<[[f32; 3]; 2]> = journal.map(sites.len(), rays * 3 / 2, |at| {
            let (Survey { around, lamps, .. }, mut bounced) = (self.surveys[at], Vec3A::ZERO);
            if !sites[at].is_lit || around.backs > 0.99 && lamps == [[0.0; 3]; 2] {
                return [[0.0; 3]; 2];
            }
            let found = self
                .sources
                .gather(&sites[at].point, rays, !(at as u64), |site, clear| bounced += self.given[site] * clear);
            [found.glow, found.sky + bounced / rays as f32].map(Into::into)
        })?;
        let [glow, bounced] = [0, 1].map(|kind| gathered.iter().map(|it| Vec3A::from(it[kind])).collect::<Vec<_>>());
        // Light that has bounced is the noisier, and has the less detail to lose.
        let both = self.smoothed(&self.smoothed(&bounced)).into_iter().zip(glow).map(|(bounced, glow)| bounced + glow);
        let mut light = self.smoothed(&both.collect::<Vec<_>>());
        light.iter_mut().zip(&self.surveys).for_each(|(light, survey)| *light += Vec3A::from(survey.lamps[0]));
        Seals::new(self.sources.sites, &self.around, Surroundings::is_hidden).apply(&mut light);
        Ok(light)
    }

    /// Blends each site with those pairs of opposite neighbours that it can see. An even slope stays as it is, up to
    /// the edge of its chart.
    fn smoothed(&self, light: &[Vec3A]) -> Vec<Vec3A> {
        let sites = self.sources.sites;
        let smoothed = |(at, site): (usize, &Site)| {
            let own = self.around[at];
            let is_alike = |&other: &usize| self.around[other].is_buried() == own.is_buried();
            let open = |way: usize| sites.neighbour(site, way).filter(|_| own.open & 1 << way != 0).filter(is_alike);
            let mut sum = light[at].extend(1.0) * 4.0;
            for (way, weight) in [1.0, 2.0, 1.0, 2.0].into_iter().enumerate() {
                if let (Some(first), Some(second)) = (open(way), open(7 - way)) {
                    sum += (light[first] + light[second]).extend(2.0) * weight;
                }
            }
            Vec3A::from_vec4(sum / sum.w)
        };
        sites.list.par_iter().enumerate().map(smoothed).collect()
    }
}
