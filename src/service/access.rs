//! Who may call: holders of a key or, when none is set, programs and pages of this machine.

use std::net::IpAddr;
use std::path::Path;

use axum::http::header::{AUTHORIZATION, FORWARDED, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use sha2::{Digest, Sha256};
use subtle::{Choice, ConstantTimeEq};

use super::Settings;
use super::headers::text;
use crate::error::{Code, Error, Result};

pub enum Access {
    /// Digests, so that comparing takes the same time whatever the keys' lengths.
    Keys(Vec<[u8; 32]>),
    Local {
        hosts: Vec<String>,
        origins: Vec<HeaderValue>,
    },
}

impl Access {
    /// `None` if the service is open to the network and has no key, so that one must be made.
    pub fn from_settings(settings: &Settings) -> Result<Option<Self>> {
        let mut keys: Vec<String> = settings.api_key.iter().map(|key| key.trim().to_owned()).collect();
        if let Some(file) = &settings.api_key_file {
            keys.extend(read_keys(file)?);
        }
        if keys.iter().any(|key| key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::invalid("api_key", "a key is empty, or holds spaces or characters outside ASCII"));
        }
        if !keys.is_empty() {
            return Ok(Some(Self::with_keys(&keys)));
        }
        let local = Self::Local { hosts: settings.allow_host.clone(), origins: settings.allow_origin.clone() };
        Ok(settings.address.listen.ip().to_canonical().is_loopback().then_some(local))
    }

    pub fn with_keys(keys: &[String]) -> Self {
        Self::Keys(keys.iter().map(|key| Sha256::digest(key).into()).collect())
    }

    pub fn check(&self, path: &str, headers: &HeaderMap) -> Result<()> {
        match self {
            Self::Keys(digests) if is_api(path) => check_key(digests, headers),
            Self::Keys(_) => Ok(()),
            Self::Local { hosts, origins } => check_local(hosts, origins, headers),
        }
    }
}

pub fn is_api(path: &str) -> bool {
    path.starts_with("/v1/")
}

fn read_keys(file: &Path) -> Result<Vec<String>> {
    let unusable = |why: String| Error::invalid("api_key_file", format!("the key file {}: {why}", file.display()));
    let bytes = std::fs::read(file).map_err(|cause| unusable(cause.to_string()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let keys: Vec<String> = lines.map(str::to_owned).collect();
    if keys.is_empty() {
        return Err(unusable("it holds no key; write one a line".to_owned()));
    }
    Ok(keys)
}

fn check_key(digests: &[[u8; 32]], headers: &HeaderMap) -> Result<()> {
    let (scheme, key) = text(headers, AUTHORIZATION).split_once(' ').unwrap_or_default();
    if !["Bearer", "Apikey"].iter().any(|known| known.eq_ignore_ascii_case(scheme)) {
        let detail = "send the header `Authorization: Bearer KEY`; if the service made its own key, \
                      `quietbeam key` shows it";
        return Err(Error::new(Code::Unauthorized, detail));
    }
    let given = Sha256::digest(key.trim());
    let known = digests.iter().fold(Choice::from(0), |known, digest| known | digest[..].ct_eq(&given[..]));
    if !bool::from(known) {
        return Err(Error::new(Code::Unauthorized, "the key is not one of this service's; ask its operator"));
    }
    Ok(())
}

/// Any page in a browser can send requests to loopback, directly or by pointing its own name there.
fn check_local(hosts: &[String], origins: &[HeaderValue], headers: &HeaderMap) -> Result<()> {
    let refuse = |detail: &str| Err(Error::new(Code::Forbidden, detail));
    if headers.contains_key(FORWARDED) || headers.contains_key("x-forwarded-for") {
        return refuse("the request came through a proxy, and no key is set; start the service with --api-key");
    }
    let host = text(headers, HOST);
    if !host.parse().is_ok_and(|authority| is_own(&authority, hosts)) {
        return refuse("the Host is not loopback; call 127.0.0.1, or start the service with --allow-host or --api-key");
    }
    let same_site = text(headers, ORIGIN).split_once("://").is_some_and(|(_, site)| site.eq_ignore_ascii_case(host));
    if headers.get(ORIGIN).is_some_and(|origin| !same_site && !origins.contains(origin)) {
        return refuse("the Origin is another site; to let its pages in, start the service with --allow-origin");
    }
    Ok(())
}

fn is_own(authority: &Authority, allowed: &[String]) -> bool {
    let name = authority.host();
    let is = |other: &str| other.eq_ignore_ascii_case(name) || other.eq_ignore_ascii_case(authority.as_str());
    name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
        || is("localhost")
        || allowed.iter().any(|other| is(other))
}
