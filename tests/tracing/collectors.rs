//! Spans as a collector has them: one on loopback, or a real Jaeger.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value::StringValue;
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use prost::Message;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use uuid::Uuid;

#[derive(Debug, Clone)]
pub(crate) struct Span {
    pub(crate) trace: String,
    pub(crate) id: String,
    pub(crate) parent: Option<String>,
    pub(crate) service: String,
    pub(crate) name: String,
    pub(crate) failed: bool,
    /// All that it holds, as text.
    pub(crate) details: String,
}

/// An OTLP/HTTP collector that keeps what it gets.
pub(crate) struct Sink {
    url: String,
    spans: Arc<Mutex<Vec<Span>>>,
    _server: JoinSet<std::io::Result<()>>,
}

impl Sink {
    pub(crate) async fn start() -> Sink {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let spans = Arc::new(Mutex::new(Vec::new()));
        let kept = spans.clone();
        let keep = async move |body: Bytes| {
            let request = ExportTraceServiceRequest::decode(body).unwrap();
            kept.lock().unwrap().extend(request.resource_spans.into_iter().flat_map(from_otlp));
        };
        let mut server = JoinSet::new();
        let routes = Router::new().route("/v1/traces", post(keep));
        server.spawn(axum::serve(listener, routes).into_future());
        Sink { url, spans, _server: server }
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn spans(&self) -> Vec<Span> {
        self.spans.lock().unwrap().clone()
    }
}

/// The dispute's trace, from the API that Jaeger's own page reads.
pub(crate) async fn from_jaeger(jaeger: &str, dispute: Uuid) -> Vec<Span> {
    #[expect(deprecated, reason = "ring is the one provider in the tree")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let answer = client.get(format!("{jaeger}/api/traces/{}", dispute.simple())).send().await;
    let answer: Value = answer.unwrap().json().await.unwrap();
    let trace = &answer["data"][0];
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let span = |span: &Value| Span {
        trace: text(&span["traceID"]),
        id: text(&span["spanID"]),
        parent: span["references"][0].get("spanID").map(text),
        service: text(&trace["processes"][text(&span["processID"])]["serviceName"]),
        name: text(&span["operationName"]),
        failed: span["tags"].as_array().unwrap().iter().any(|tag| tag["key"] == "error"),
        details: span.to_string(),
    };
    trace["spans"].as_array().into_iter().flatten().map(span).collect()
}

fn from_otlp(group: ResourceSpans) -> impl Iterator<Item = Span> {
    let attributes = group.resource.unwrap().attributes;
    let name = attributes.into_iter().find(|pair| pair.key == "service.name").unwrap();
    let Some(StringValue(service)) = name.value.unwrap().value else { panic!("no service name") };
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    group.scope_spans.into_iter().flat_map(|scope| scope.spans).map(move |span| Span {
        trace: hex(&span.trace_id),
        id: hex(&span.span_id),
        parent: Some(hex(&span.parent_span_id)).filter(|id| !id.is_empty()),
        service: service.clone(),
        failed: span.status.as_ref().is_some_and(|status| status.code() == StatusCode::Error),
        details: format!("{span:?}"),
        name: span.name,
    })
}
