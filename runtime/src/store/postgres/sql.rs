//! Users' statements, on a replica's connection.

use std::pin::pin;
use std::time::Duration;

use bytes::BytesMut;
use deadpool_postgres::Object;
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;
use tokio_postgres::types::{Format, FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::store::{Answer, Statement};
use crate::{Bytes, Decimal, Error, Json, Result, Timestamp, Uuid, json};

/// Checks deferred constraints, and puts back what [`run`] has set.
pub(super) const END: &str = "
    SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL statement_timeout TO DEFAULT;
    SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_generic_plan";

/// The statement is not kept, since a change to its tables would make it fail from then on.
pub(super) async fn run(client: &Object, statement: &Statement, time: Duration) -> Result<Answer> {
    let milliseconds = time.as_millis().clamp(1, i32::MAX.unsigned_abs().into());
    let settings = format!(
        "SET LOCAL statement_timeout = {milliseconds};
         SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL plan_cache_mode TO DEFAULT"
    );
    let (set, prepared) =
        tokio::join!(biased; client.batch_execute(&settings), client.prepare(statement.text));
    let prepared = set.and(prepared)?;
    let mut answer = Answer {
        columns: (prepared.columns().iter().map(|it| it.name().to_owned())).collect(),
        ..Answer::default()
    };
    let parameters: Vec<_> = statement.parameters.iter().map(Parameter).collect();
    let mut rows = pin!(client.query_raw(&prepared, parameters).await?);
    while let Some(row) = rows.try_next().await? {
        answer.add_row(
            (0..row.len())
                .map(|it| cell(&row, it))
                .collect::<Result<_>>()?,
        )?;
    }
    answer.count = rows.rows_affected().unwrap_or(0);
    Ok(answer)
}

/// It travels as text, which the server reads as whatever type the statement needs.
#[derive(Debug)]
struct Parameter<'a>(&'a Json);

impl ToSql for Parameter<'_> {
    fn to_sql(
        &self,
        ty: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Send + Sync>> {
        match self.0 {
            Json::Null => return Ok(IsNull::Yes),
            base64 if *ty == Type::BYTEA => out.extend(Bytes::deserialize(base64)?.0),
            Json::String(text) => out.extend_from_slice(text.as_bytes()),
            other => out.extend_from_slice(other.to_string().as_bytes()),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, ty: &Type) -> Format {
        if *ty == Type::BYTEA {
            Format::Binary
        } else {
            Format::Text
        }
    }

    to_sql_checked!();
}

fn cell(row: &Row, place: usize) -> Result<Json> {
    fn get<'a, T: FromSql<'a> + Serialize>(row: &'a Row, place: usize) -> Result<Json> {
        Ok(serde_json::to_value(row.try_get::<_, Option<T>>(place)?)?)
    }
    let column = &row.columns()[place];
    match *column.type_() {
        Type::VOID => Ok(Json::Null),
        Type::BOOL => get::<bool>(row, place),
        Type::INT2 => get::<i16>(row, place),
        Type::INT4 => get::<i32>(row, place),
        Type::INT8 => get::<i64>(row, place),
        Type::FLOAT4 => get::<f32>(row, place),
        Type::FLOAT8 => get::<f64>(row, place),
        Type::NUMERIC => get::<Decimal>(row, place),
        Type::UUID => get::<Uuid>(row, place),
        Type::TIMESTAMPTZ => get::<Timestamp>(row, place),
        Type::JSON | Type::JSONB => get::<Json>(row, place),
        Type::BYTEA => Ok(json!(row.try_get::<_, Option<Vec<u8>>>(place)?.map(Bytes))),
        ref ty if <&str as FromSql>::accepts(ty) => get::<&str>(row, place),
        ref ty => Err(Error::new(format!(
            "the column `{}` has the type `{ty}`; cast it with `::text` or `to_json`",
            column.name()
        ))),
    }
}
