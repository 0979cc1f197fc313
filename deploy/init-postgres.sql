-- Run once by psql, as the superuser, when the Postgres volume is new.
\set ON_ERROR_STOP on
\getenv owner_password POSTGRES_OWNER_PASSWORD
\getenv app_password POSTGRES_APP_PASSWORD

-- A statement that failed would be logged with its password.
SET log_min_error_statement = panic;

CREATE ROLE tillproof_owner LOGIN PASSWORD :'owner_password';
CREATE ROLE tillproof_runtime NOLOGIN;
CREATE ROLE tillproof_app LOGIN PASSWORD :'app_password' IN ROLE tillproof_runtime;

CREATE DATABASE tillproof OWNER tillproof_owner;
REVOKE CONNECT ON DATABASE tillproof FROM PUBLIC;
GRANT CONNECT ON DATABASE tillproof TO tillproof_app;
