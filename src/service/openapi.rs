//! The OpenAPI document, generated from the routes and the table of jobs.

use std::sync::LazyLock;

use utoipa::OpenApi;
use utoipa::openapi::path::{HttpMethod, Operation, OperationBuilder};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use super::headers::essence;
use super::reply::PROBLEM_TYPE;
use crate::error::Problem;
use crate::jobs::{JOBS, Kind, Schemas};

#[derive(OpenApi)]
#[openapi(components(schemas(Problem)))]
struct Api;

pub fn yaml() -> &'static str {
    static YAML: LazyLock<String> = LazyLock::new(|| document().to_yaml().expect("the document has only string keys"));
    &YAML
}

fn document() -> utoipa::openapi::OpenApi {
    let mut document = Api::openapi();
    for kind in JOBS {
        let schemas = (kind.schemas)();
        document.paths.add_path_operation(format!("/v1/{}", kind.name), vec![HttpMethod::Post], job(kind, &schemas));
        document.components.get_or_insert_default().schemas.extend(schemas.components);
    }
    document
}

fn job(kind: &Kind, schemas: &Schemas) -> Operation {
    let named = |name: &str| Content::new(Some(Ref::from_schema_name(name)));
    let body = RequestBodyBuilder::new().content("application/json", named(&schemas.request));
    let reply = ResponseBuilder::new().content(essence(kind.formats[0]), named(&schemas.reply));
    OperationBuilder::new()
        .operation_id(Some(kind.name))
        .request_body(Some(body.build()))
        .response("200", reply.description("The result"))
        .response("4XX", ResponseBuilder::new().description("A refusal").content(PROBLEM_TYPE, named("Problem")))
        .build()
}
