//! The OpenAPI document, generated from the routes and the table of jobs.

mod unions;

use std::sync::LazyLock;

use serde_json::Value;
use utoipa::OpenApi;
use utoipa::openapi::path::{HttpMethod, Operation, OperationBuilder, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::{RequestBody, RequestBodyBuilder};
use utoipa::openapi::schema::{ArrayBuilder, KnownFormat, ObjectBuilder, SchemaFormat, Type};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, HeaderBuilder, Ref, RefOr, Required, Response, ResponseBuilder, Schema};

use super::access::is_api;
use super::headers::{TOKEN_BYTES, essence};
use super::reply::{PROBLEM_TYPE, name_of};
use super::routes;
use crate::error::Problem;
use crate::jobs::{JOBS, Kind, Schemas};
use crate::prior::covariance::Parts;
use crate::report::Format;

/// A request for each path, so that "Try it out" works as it stands.
const EXAMPLES: &str = include_str!("examples.json");

#[derive(OpenApi)]
#[openapi(
    info(
        description = "Denoises one-dimensional scans, with honest uncertainty bands.\n\n\
            A body that starts with `{` is JSON, whatever its Content-Type. Any other body is a data file, and so is \
            each file of a form. `Content-Encoding: gzip` is read. Any field can also go in the query or in a form, \
            nested ones with dots: `?samples=5&noise.model=poisson`.\n\n\
            In arrays of numbers, `null` is a missing value. An unknown field is refused.",
    ),
    // utoipa does not collect what lies on a cycle, as `Parts` does.
    components(schemas(Problem, Parts)),
    tags(
        (name = "analysis", description = "Answered directly, or later with `Prefer: respond-async`"),
        (name = "datasets", description = "Scans that are uploaded once and named by id"),
        (name = "jobs", description = "Requests that were accepted to be run later"),
        (name = "operation", description = "For probes and monitors; these need no key"),
    ),
)]
struct Api;

pub fn yaml() -> &'static str {
    static YAML: LazyLock<String> = LazyLock::new(|| document().to_yaml().expect("the document has only string keys"));
    &YAML
}

fn document() -> utoipa::openapi::OpenApi {
    let mut document = Api::openapi().merge_from(routes::described().into_openapi());
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.responses.insert("Problem".to_owned(), problem().into());
    for kind in JOBS {
        let schemas = (kind.schemas)();
        document.paths.add_path_operation(format!("/v1/{}", kind.name), vec![HttpMethod::Post], job(kind, &schemas));
        for (name, schema) in schemas.components {
            // A job's own request has the options of its plot, which it lacks as an item of a batch.
            if name == schemas.request || !components.schemas.contains_key(&name) {
                components.schemas.insert(name, schema);
            }
        }
    }
    components.schemas.values_mut().for_each(unions::correct);
    let examples: Value = serde_json::from_str(EXAMPLES).expect("the examples are JSON");
    for (path, item) in document.paths.paths.iter_mut().filter(|(path, _)| is_api(path)) {
        for operation in [&mut item.get, &mut item.post, &mut item.delete].into_iter().flatten() {
            add_common_parts(operation, examples.get(path));
        }
    }
    document
}

/// What holds for every call under `/v1`.
fn add_common_parts(operation: &mut Operation, example: Option<&Value>) {
    // A service on loopback needs no key.
    operation.security = Some(vec![SecurityRequirement::new("key", [""; 0]), SecurityRequirement::default()]);
    for statuses in ["4XX", "5XX"] {
        operation.responses.responses.insert(statuses.to_owned(), Ref::from_response_name("Problem").into());
    }
    if let Some(RefOr::T(body)) = &mut operation.request_body {
        if let Some(RefOr::T(json)) = body.content.get_mut("application/json") {
            json.example = example.cloned();
        }
        accept_files(body);
    }
}

fn accept_files(body: &mut RequestBody) {
    let file = || string().format(Some(SchemaFormat::KnownFormat(KnownFormat::Binary)));
    let form = ObjectBuilder::new().property("file", ArrayBuilder::new().items(file()));
    body.content.insert("application/octet-stream".to_owned(), Content::new(Some(file())).into());
    body.content.insert("multipart/form-data".to_owned(), Content::new(Some(form)).into());
}

fn job(kind: &Kind, schemas: &Schemas) -> Operation {
    let (summary, description) = description(schemas).split_once("\n\n").unwrap_or((description(schemas), ""));
    let body = RequestBodyBuilder::new().content("application/json", named(&schemas.request));
    let accepted = ResponseBuilder::new().description("The job is on disk").content("application/json", named("Job"));
    OperationBuilder::new()
        .tag("analysis")
        .operation_id(Some(kind.name))
        .summary(Some(summary.replace('\n', " ")))
        .description(Some(description).filter(|text| !text.is_empty()))
        .parameters(Some(parameters(kind)))
        .request_body(Some(body.required(Some(Required::True)).build()))
        .response("200", result(kind, schemas))
        .response("202", accepted)
        .build()
}

/// The doc comment of the job's request.
fn description(schemas: &Schemas) -> &str {
    let text = match schemas.components.iter().find(|(name, _)| *name == schemas.request) {
        Some((_, RefOr::T(Schema::AllOf(schema)))) => schema.description.as_deref(),
        Some((_, RefOr::T(Schema::Object(schema)))) => schema.description.as_deref(),
        _ => None,
    };
    text.unwrap_or_default()
}

fn parameters(kind: &Kind) -> [ParameterBuilder; 3] {
    let parameter = |name, place, description, schema: ObjectBuilder| {
        let parameter = ParameterBuilder::new().name(name).parameter_in(place).required(Required::False);
        parameter.description(Some(description)).schema(Some(schema))
    };
    let formats = string().enum_values(Some(kind.formats.iter().map(name_of)));
    let later = string().enum_values(Some(["respond-async"]));
    let key = string().min_length(Some(1)).max_length(Some(TOKEN_BYTES));
    [
        parameter("format", ParameterIn::Query, "The form of the reply. Default: by `Accept`, or JSON.", formats),
        parameter("Prefer", ParameterIn::Header, "Store the job and answer at once.", later),
        parameter("Idempotency-Key", ParameterIn::Header, "With `Prefer`: a repeat gives the same job.", key),
    ]
}

fn result(kind: &Kind, schemas: &Schemas) -> ResponseBuilder {
    let warnings =
        HeaderBuilder::new().schema(Some(string())).description(Some("The warnings' codes, if there are any"));
    let response = ResponseBuilder::new().description("The result").header("Quietbeam-Warnings", warnings.build());
    kind.formats.iter().fold(response, |response, &format| {
        let content = if format == Format::Json { named(&schemas.reply) } else { Content::new(Some(string())) };
        response.content(essence(format), content)
    })
}

fn problem() -> Response {
    let description = "A refusal or a failure. A 503 has `Retry-After`, and the same request may succeed later.";
    ResponseBuilder::new().description(description).content(PROBLEM_TYPE, named("Problem")).build()
}

fn named(schema: &str) -> Content {
    Content::new(Some(Ref::from_schema_name(schema)))
}

fn string() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String)
}
