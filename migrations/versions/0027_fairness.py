"""What keeps one organisation from holding up another."""

from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    schema = op.get_bind().exec_driver_sql("SELECT quote_ident(current_schema())").scalar()
    op.execute(f"""
        CREATE FUNCTION cross_tenant.claim_within(token uuid, duration interval, share integer)
        RETURNS TABLE (organisation_id uuid, attempt_id uuid)
        LANGUAGE plpgsql SECURITY DEFINER SET search_path = {schema}, pg_temp AS $$
        BEGIN
            PERFORM set_config('tillproof.cross_tenant', 'on', true);
            -- The claim's own lock, so that it goes to the organisation that is found here.
            PERFORM pg_advisory_xact_lock(hashtext('tillproof.claim'), 0);
            IF EXISTS (SELECT FROM cross_tenant.ready_runs WHERE organisation_running < share) THEN
                RETURN QUERY SELECT * FROM cross_tenant.claim_attempt(token, duration);
            END IF;
        END $$;
        REVOKE ALL ON FUNCTION cross_tenant.claim_within FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION cross_tenant.claim_within TO tillproof_runtime;
    """)  # noqa: S608
